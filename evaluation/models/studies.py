import json
import secrets
from functools import lru_cache

from django.db import models
from django.urls import reverse

from evaluation.design.allocation import block_count
from evaluation.design.presets.base import Arm
from evaluation.design.study import Design
from evaluation.models.explanations import Condition, ExplanationSet, Item, PairList, Stimulus
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord


def unguessable() -> str:
    return secrets.token_hex(16)


@lru_cache(maxsize=64)
def _design(settings: str) -> Design:
    """Checking a design's wording takes milliseconds, and every arrival reads it."""
    return Design.model_validate(json.loads(settings))


class Study(ProjectRecord):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    explanations = models.ForeignKey(
        ExplanationSet, on_delete=models.PROTECT, related_name="studies"
    )
    settings = models.JSONField(help_text="A Design. Read it through `design`.")
    pair_list = models.ForeignKey(PairList, null=True, on_delete=models.PROTECT, related_name="+")
    # These follow from the design and the explanations, and are kept for queries.
    conditions = models.ManyToManyField(Condition, related_name="studies")
    baseline = models.ForeignKey(Condition, on_delete=models.PROTECT, related_name="+")
    item_count = models.PositiveIntegerField()
    labels = models.JSONField()
    # Only where items lack some conditions or pairs: one round's cells, blocks and conditions.
    layout = models.JSONField(null=True)

    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    code = models.CharField(max_length=32, unique=True, default=unguessable)
    launched_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    # A whole study is simulated or none of it is, so the two kinds of answer cannot be pooled.
    simulated = models.BooleanField(default=False)
    rehearsal_of = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, related_name="rehearsals"
    )
    rehearsal_job = models.OneToOneField(Job, null=True, on_delete=models.PROTECT)
    # Launched by a release whose consent page did not speak of signs.
    predates_signs = models.BooleanField(default=False, db_default=False)

    _parsed: tuple[dict, Design] | None = None

    class Meta(ProjectRecord.Meta):
        verbose_name_plural = "studies"

    @property
    def design(self) -> Design:
        if self._parsed is None or self._parsed[0] is not self.settings:
            self._parsed = (self.settings, _design(json.dumps(self.settings)))
        return self._parsed[1]

    @design.setter
    def design(self, design: Design) -> None:
        self.settings = design.model_dump()

    @property
    def sensitive(self) -> bool:
        return self.design.sensitive or self.explanations.sensitive

    @property
    def records_signs(self) -> bool:
        return self.design.signs and not self.predates_signs

    @property
    def arms(self) -> list[Arm]:
        """The different trials that there can be of an item."""
        return self.design.arms(self.design.conditions)

    @property
    def cell_count(self) -> int:
        """How many stimuli, or pairs of them, are rated."""
        return int(self.layout["cells"]) if self.layout else self.item_count * len(self.arms)

    @property
    def planned_answers(self) -> int:
        return self.cell_count * self._answers_for_a_cell

    def planned_answers_showing(self, condition: str) -> int:
        cells = self.item_count * sum(condition in arm for arm in self.arms)
        cells = self.layout["conditions"].get(condition, 0) if self.layout else cells
        return cells * self._answers_for_a_cell

    @property
    def _answers_for_a_cell(self) -> int:
        return self.design.raters * len(self.design.analysed_phases)

    @property
    def planned_blocks(self) -> int:
        if self.layout:
            return int(self.layout["blocks"]) * self.design.raters
        return block_count(
            items=self.item_count,
            conditions=len(self.arms),
            raters=self.design.raters,
            block_size=self.design.block_size,
        )

    @property
    def most_trials(self) -> int:
        """In one sitting, with practice and checks."""
        return self.design.trials_in_a_sitting(min(self.design.block_size, self.item_count))

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def frozen_hash(self) -> str:
        """Without reading the document, which can be tens of megabytes."""
        return FrozenDesign.objects.values_list("sha256", flat=True).get(study=self)

    @property
    def entry_path(self) -> str:
        return reverse("entry", args=[self.code])


class FrozenDesign(models.Model):
    """Everything that was fixed at launch. Apart from the study, whose row is read often."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="frozen")
    # Text, not JSON: the database must not reorder what the hash covers.
    document = models.TextField()
    sha256 = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.sha256


class Block(models.Model):
    """The trials that one person does in one sitting."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="blocks")
    number = models.PositiveIntegerField()
    size = models.PositiveSmallIntegerField(help_text="Its real trials.")
    times_issued = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_block_per_number")
        ]
        # In the order of issue, so that an arrival passes over none of the blocks already given.
        indexes = [models.Index(fields=["study", "times_issued", "number"])]

    def __str__(self) -> str:
        return f"Block {self.number}"


class Trial(models.Model):
    class Role(models.TextChoices):
        REAL = "real"
        PRACTICE = "practice"
        CHECK = "check"
        # Of a phase that teaches or trains, and is not analysed.
        EXAMPLE = "example"

    block = models.ForeignKey(Block, on_delete=models.CASCADE, related_name="trials")
    position = models.PositiveSmallIntegerField()
    role = models.CharField(max_length=20, choices=Role, default=Role.REAL)
    item = models.ForeignKey(Item, null=True, on_delete=models.PROTECT, related_name="trials")
    shown_label = models.CharField(max_length=200)
    stimuli = models.ManyToManyField(Stimulus, through="TrialStimulus")
    expected = models.CharField(max_length=200, blank=True, help_text="For practice and checks.")
    content = models.JSONField(null=True, help_text="What a check shows, since it has no item.")
    phase = models.PositiveSmallIntegerField(default=0)
    # "accepted": the researcher's right answers, by field. "like": the arm that it imitates.
    details = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["block", "position"], name="one_trial_per_position"),
            models.UniqueConstraint(
                fields=["block", "phase", "item"], name="no_item_twice_in_a_phase"
            ),
        ]

    def __str__(self) -> str:
        return f"Trial {self.position}"


class TrialStimulus(models.Model):
    trial = models.ForeignKey(Trial, on_delete=models.CASCADE, related_name="slots")
    stimulus = models.ForeignKey(Stimulus, on_delete=models.PROTECT)
    side = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trial", "side"], name="one_stimulus_per_side")
        ]

    def __str__(self) -> str:
        return f"Side {self.side}"
