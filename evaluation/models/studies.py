import json
import secrets
from functools import lru_cache
from typing import NamedTuple

from django.db import models
from django.urls import reverse

from evaluation.design.allocation import even_layout
from evaluation.design.presets.base import Arm
from evaluation.design.study import Design
from evaluation.models.explanations import Condition, ExplanationSet, Item, PairList, Stimulus
from evaluation.models.fields import PackedTextField
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord


def unguessable() -> str:
    return secrets.token_hex(16)


@lru_cache(maxsize=64)
def _design(settings: str) -> Design:
    """Checking a design's wording takes milliseconds, and every arrival reads it."""
    return Design.model_validate(json.loads(settings))


class Portion(NamedTuple):
    """The size of a wave or an extension. `showing` has the answers for each condition."""

    blocks: int
    answers: int
    showing: dict[str, int]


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
    # The same for each wave, in a study that has several.
    wave_sizes = models.JSONField(null=True)
    wave = models.PositiveSmallIntegerField(default=1, help_text="The latest that has opened.")
    # The same for each extension, with its rounds as "raters", and its "new_items".
    added_sizes = models.JSONField(null=True)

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
    def stimulus_sets(self) -> list[int]:
        """The ids of its own set, and of those that extended it."""
        added = self.amendments.values_list("stimuli", flat=True) if self.added_sizes else []
        return [self.explanations_id, *filter(None, added)]

    @property
    def arms(self) -> list[Arm]:
        """The different trials that there can be of an item."""
        return self.design.arms(self.design.conditions)

    @property
    def cell_count(self) -> int:
        """How many stimuli, or pairs of them, are rated."""
        return int(self.layout["cells"]) if self.layout else self.item_count * len(self.arms)

    @property
    def planned_portions(self) -> list[Portion]:
        """One for each wave, as fixed at launch."""
        whole = self.layout or even_layout(self.item_count, self.arms, self.design.block_size)
        return [self.portion(layout) for layout in self.wave_sizes or [whole]]

    @property
    def open_portions(self) -> list[Portion]:
        """The waves that have opened, and any extensions."""
        return [*self.planned_portions[: self.wave], *map(self.portion, self.added_sizes or [])]

    def portion(self, layout: dict) -> Portion:
        raters = layout.get("raters", self.design.raters)
        each = raters * len(self.design.analysed_phases)
        showing = {name: cells * each for name, cells in layout["conditions"].items()}
        return Portion(layout["blocks"] * raters, layout["cells"] * each, showing)

    @property
    def planned_answers(self) -> int:
        return sum(portion.answers for portion in self.planned_portions)

    @property
    def planned_blocks(self) -> int:
        return sum(portion.blocks for portion in self.planned_portions)

    @property
    def open_answers(self) -> int:
        return sum(portion.answers for portion in self.open_portions)

    @property
    def open_blocks(self) -> int:
        return sum(portion.blocks for portion in self.open_portions)

    def open_answers_showing(self, condition: str) -> int:
        return sum(portion.showing.get(condition, 0) for portion in self.open_portions)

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
    document = PackedTextField()
    sha256 = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.sha256


class Amendment(models.Model):
    """More raters or items than were frozen at launch. The frozen design stays as it was."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="amendments")
    raters = models.PositiveIntegerField(default=0, help_text="Added for every item.")
    stimuli = models.ForeignKey(
        ExplanationSet, null=True, on_delete=models.PROTECT, related_name="amendments"
    )
    items = models.PositiveIntegerField(default=0, help_text="Added from those stimuli.")
    reason = models.TextField()
    answers = models.PositiveIntegerField(help_text="How many were counted then.")
    after_reading = models.BooleanField(
        null=True, help_text="Whether the results had been read. Empty where that is unknown."
    )
    document = models.TextField()
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Amendment {self.pk}"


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
