import secrets

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from evaluation.models.explanations import Condition, ExplanationSet, Item, Stimulus
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord


def unguessable() -> str:
    return secrets.token_hex(16)


class Study(ProjectRecord):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    explanations = models.ForeignKey(
        ExplanationSet, on_delete=models.PROTECT, related_name="studies"
    )
    conditions = models.ManyToManyField(Condition, related_name="studies")
    baseline = models.ForeignKey(
        Condition,
        on_delete=models.PROTECT,
        related_name="+",
        help_text="The others are tested against this one.",
    )
    raters = models.PositiveSmallIntegerField(
        "raters per explanation",
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
    )
    block_size = models.PositiveSmallIntegerField(
        "trials per person",
        default=20,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="At most this many. Nobody sees an item twice.",
    )
    lease_minutes = models.PositiveSmallIntegerField(
        "minutes before a place is given away",
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(10080)],
        help_text="Counted from a person's latest answer.",
    )
    seed = models.PositiveIntegerField(default=0, help_text="Fixes who sees what, and the order.")
    wording = models.JSONField(default=dict)

    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    code = models.CharField(max_length=32, unique=True, default=unguessable)
    launched_at = models.DateTimeField(null=True)
    # A whole study is simulated or none of it is, so the two kinds of answer cannot be pooled.
    simulated = models.BooleanField(default=False)
    rehearsal_of = models.ForeignKey(
        "self", null=True, on_delete=models.SET_NULL, related_name="rehearsals"
    )
    rehearsal_job = models.OneToOneField(Job, null=True, on_delete=models.PROTECT)

    class Meta(ProjectRecord.Meta):
        verbose_name_plural = "studies"

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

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
    size = models.PositiveSmallIntegerField()
    times_issued = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_block_per_number")
        ]

    def __str__(self) -> str:
        return f"Block {self.number}"


class Trial(models.Model):
    class Role(models.TextChoices):
        REAL = "real"
        PRACTICE = "practice"
        CHECK = "check"

    block = models.ForeignKey(Block, on_delete=models.CASCADE, related_name="trials")
    position = models.PositiveSmallIntegerField()
    role = models.CharField(max_length=20, choices=Role, default=Role.REAL)
    item = models.ForeignKey(Item, on_delete=models.PROTECT, related_name="trials")
    shown_label = models.CharField(max_length=200)
    stimuli = models.ManyToManyField(Stimulus, through="TrialStimulus")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["block", "position"], name="one_trial_per_position"),
            models.UniqueConstraint(fields=["block", "item"], name="no_item_twice_in_a_block"),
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
