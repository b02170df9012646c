import secrets
from datetime import timedelta
from functools import lru_cache

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.db import models
from django.urls import reverse

from evaluation.models.projects import Project
from evaluation.models.studies import Block, Study, Trial, unguessable
from hits.link import completion_code


def _signer() -> Signer:
    return Signer(salt="participation", sep=".")


def token_in(signed: str) -> str | None:
    """The token in a participant's address, or None if we did not sign it."""
    return _checked_token(signed, settings.SECRET_KEY)


@lru_cache(maxsize=2000)
def _checked_token(signed: str, key: str) -> str | None:
    """Every request of a sitting has the same address. The key is here only for the cache."""
    try:
        return _signer().unsign(signed)
    except BadSignature:
        return None


def pseudonym() -> str:
    return f"P-{secrets.token_hex(6)}"


class Participant(models.Model):
    project = models.ForeignKey(Project, on_delete=models.PROTECT)
    recruiter = models.CharField(max_length=40)
    external_id = models.CharField(max_length=200)
    identified = models.BooleanField(help_text="False when the id names a visit, not a person.")
    simulated = models.BooleanField()
    pseudonym = models.CharField(max_length=20, unique=True, default=pseudonym)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "recruiter", "external_id", "identified", "simulated"],
                name="one_participant_per_id",
            )
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Participation(models.Model):
    """One person's attempt at one block."""

    class State(models.TextChoices):
        WORKING = "working"
        COMPLETED = "completed"
        ABANDONED = "abandoned"
        RETURNED = "returned"
        SCREENED_OUT = "screened_out", "Screened out"
        EXCLUDED = "excluded"
        # Left early by choice, where the study offers that: paid, but not counted.
        WITHDRAWN = "withdrawn"
        ERASED = "erased"
        # Finished after the block had gone to someone else: kept, but not counted.
        SURPLUS = "surplus"

    class Stage(models.TextChoices):
        INSTRUCTIONS = "instructions"
        PRACTICE = "practice"
        COMPREHENSION = "comprehension"
        TRIALS = "trials"
        QUESTIONNAIRE = "questionnaire"
        FINISHED = "finished"

    HOLDING = (State.WORKING, State.COMPLETED)

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="participations")
    participant = models.ForeignKey(
        Participant, on_delete=models.PROTECT, related_name="participations"
    )
    block = models.ForeignKey(Block, on_delete=models.PROTECT, related_name="participations")
    state = models.CharField(max_length=20, choices=State, default=State.WORKING)
    token = models.CharField(max_length=32, unique=True, default=unguessable)
    completion_code = models.CharField(max_length=20, default=completion_code)
    step = models.PositiveSmallIntegerField(default=0, help_text="The page that they are on.")
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.INSTRUCTIONS)
    answered = models.PositiveSmallIntegerField(default=0, help_text="Real trials only.")
    responses = models.JSONField(default=dict, help_text="Comprehension and questionnaire.")
    bonus = models.PositiveBigIntegerField(default=0, help_text="Earned for accuracy, in cents.")
    flags = models.JSONField(default=list)
    evidence = models.JSONField(default=dict, db_default={}, help_text="A sentence for each flag.")
    signals = models.JSONField(
        default=list, db_default=[], help_text="From other pages than trials."
    )
    exclusion_reason = models.TextField(blank=True)
    excluded_by_rule = models.BooleanField(default=False)
    started_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(auto_now_add=True)
    lease_until = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["block"],
                condition=models.Q(state__in=["working", "completed"]),
                name="one_live_holder_per_block",
            ),
            models.UniqueConstraint(fields=["participant", "block"], name="one_go_at_a_block"),
        ]
        indexes = [models.Index(fields=["state", "lease_until"])]

    def __str__(self) -> str:
        return f"Participation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("participation", args=[_signer().sign(self.token)])

    @property
    def is_over(self) -> bool:
        return bool(self.finished_at) or self.state in (self.State.SCREENED_OUT, self.State.ERASED)

    @property
    def duration(self) -> timedelta | None:
        """None for a simulated rater, who takes no time."""
        if not self.finished_at or self.participant.simulated:
            return None
        return self.finished_at - self.started_at


class Answer(models.Model):
    participation = models.ForeignKey(
        Participation, on_delete=models.PROTECT, related_name="answers"
    )
    trial = models.ForeignKey(Trial, on_delete=models.PROTECT, related_name="answers")
    values = models.JSONField(help_text="A value for each question.")
    # Two clocks that measure different things, and are never pooled.
    page_ms = models.PositiveIntegerField(null=True)
    server_ms = models.PositiveIntegerField(null=True)
    signals = models.JSONField(default=list, help_text="What the browser reported.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participation", "trial"], name="one_answer_per_trial")
        ]

    def __str__(self) -> str:
        return f"Answer {self.pk}"
