import hashlib

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from evaluation.design.recruiting import RecruitingSettings
from evaluation.models.answers import Participation
from evaluation.models.studies import Study, unguessable
from hits.money import format_money
from hits.recruiter import Recruiter, Status

SEALED = "sealed:"


class Recruitment(models.Model):
    """How a study finds people. A study without one has an open link. Amounts are in cents."""

    class Told(models.TextChoices):
        """The state that we last asked the recruiter to put the listing in."""

        OPEN = "open"
        PAUSED = "paused"
        STOPPED = "stopped"

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="recruitment")
    settings = models.JSONField(help_text="Read it through `parsed_settings`.")
    reference = models.CharField(max_length=32, unique=True, default=unguessable)
    revoked_invitations = models.JSONField(default=list, help_text="Their numbers.")

    # Nothing is sent to a recruiter until someone has confirmed the budget.
    confirmed_at = models.DateTimeField(null=True)
    offer = models.JSONField(default=dict, help_text="What was confirmed.")
    place_cost = models.PositiveBigIntegerField(default=0, help_text="With fees.")
    bonus_reserve = models.PositiveBigIntegerField(
        default=0, help_text="The most that one person's bonus for accuracy can cost."
    )
    budget = models.PositiveBigIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0, help_text="Blocks to fill; fewer in a pilot.")
    ordered = models.PositiveIntegerField(default=0, help_text="Places that the budget holds.")

    # The recruiter's side, as last seen.
    listing = models.CharField(max_length=64, blank=True)
    places = models.PositiveIntegerField(default=0)
    in_use = models.PositiveIntegerField(default=0)
    listing_open = models.BooleanField(default=False)
    told = models.CharField(max_length=20, choices=Told, blank=True)
    final_cost = models.PositiveBigIntegerField(null=True, help_text="Once all is settled.")
    problem = models.TextField(blank=True)
    synced_at = models.DateTimeField(null=True)
    sync_due = models.DateTimeField(default=timezone.now)

    due_at = models.DateTimeField(null=True, db_index=True, help_text="Null when all is settled.")
    tended_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Recruitment for study {self.study_id}"

    @property
    def parsed_settings(self) -> RecruitingSettings:
        return RecruitingSettings.model_validate(self.settings)

    @property
    def recruiter(self) -> type[Recruiter]:
        """Only a study that pays people has one."""
        return self.parsed_settings.client

    @property
    def place_budget(self) -> int:
        """What the budget must hold for one more person."""
        return self.place_cost + self.bonus_reserve

    def money(self, cents: int) -> str:
        return format_money(cents, self.settings["currency"])

    def sealed(self, plain: str) -> str:
        """A forgotten person's fingerprint, which cannot be matched without the secret key.

        It keeps the next reading of the recruiter's records from storing their ids again.
        """
        if plain.startswith(SEALED):
            return plain
        return SEALED + salted_hmac(self.reference, plain, algorithm="sha256").hexdigest()[:48]

    def store(self, **changes: object) -> None:
        """Save only these fields, so as not to overwrite another process's changes to the rest."""
        for name, value in changes.items():
            setattr(self, name, value)
        self.save(update_fields=list(changes))

    def wake(self) -> None:
        """Have the next sweep sync this study."""
        self.store(due_at=timezone.now(), sync_due=timezone.now())


def fingerprint(submission: str, person: str) -> str:
    """Identifies a submission. It needs both ids, because MTurk reuses an abandoned one's id."""
    return hashlib.sha256(f"{submission} {person}".encode()).hexdigest()


class Submission(models.Model):
    """The recruiter's record of one place that a person took."""

    # The statuses that use a place, and so the budget; and those that gave one up.
    HOLDING = (Status.ACTIVE, Status.SUBMITTED, Status.APPROVED)
    GONE = (Status.RETURNED, Status.TIMED_OUT)

    recruitment = models.ForeignKey(Recruitment, models.PROTECT, related_name="submissions")
    participation = models.OneToOneField(
        Participation, models.PROTECT, null=True, related_name="submission"
    )
    fingerprint = models.CharField(max_length=64)
    external_id = models.CharField(max_length=64, blank=True, help_text="Blank once forgotten.")
    return_to = models.CharField(max_length=100, blank=True)
    status = models.CharField(
        max_length=20,
        choices=[(status.value, status.replace("_", " ").capitalize()) for status in Status],
        default=Status.ACTIVE.value,
    )
    seen_at = models.DateTimeField(default=timezone.now)
    check_due = models.DateTimeField(null=True, help_text="When to compare its bonuses.")
    bonuses_missing = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["recruitment", "fingerprint"], name="one_row_per_go")
        ]

    def __str__(self) -> str:
        return str(self.participation.participant) if self.participation else f"S-{self.pk}"


class Action(models.Model):
    """One request to the recruiter, stored before it is sent. A study's actions are its ledger."""

    class Kind(models.TextChoices):
        PUBLISH = "publish"
        ADD_PLACES = "add_places", "Add places"
        PAUSE = "pause"
        RESUME = "resume"
        STOP = "stop"
        APPROVE = "approve"
        REJECT = "reject"
        BONUS = "bonus"
        OUTSIDE = "outside", "Settled another way"
        MESSAGE = "message", "Message to"
        RETURN = "ask_to_return", "Ask for a return from"
        DEMOGRAPHICS = "demographics", "Fetch demographics"

    class State(models.TextChoices):
        PLANNED = "planned"
        SENDING = "sending"
        CONFIRMED = "confirmed"
        FAILED = "failed"
        UNKNOWN = "unknown"

    OF_THE_LISTING = (Kind.PUBLISH, Kind.ADD_PLACES, Kind.PAUSE, Kind.RESUME, Kind.STOP)
    TO_A_PERSON = (Kind.MESSAGE, Kind.RETURN)
    UNFINISHED = (State.PLANNED, State.SENDING, State.UNKNOWN)
    # These may have cost money, or may yet.
    LIVE = (*UNFINISHED, State.CONFIRMED)
    # The ways to settle someone's reward. Only one of them is ever live for a person.
    APPROVAL, REJECTION, LATE_REWARD, OUTSIDE = "approval", "rejection", "late reward", "outside"
    REWARD_PURPOSES = (APPROVAL, REJECTION, LATE_REWARD, OUTSIDE)
    ACCURACY, RETURN = "accuracy", "return"

    recruitment = models.ForeignKey(Recruitment, models.PROTECT, related_name="actions")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="actions")
    kind = models.CharField(max_length=20, choices=Kind)
    purpose = models.CharField(max_length=80, blank=True)
    key = models.CharField(max_length=32, unique=True, default=unguessable)
    state = models.CharField(max_length=20, choices=State, default=State.PLANNED)
    amount = models.PositiveBigIntegerField(default=0)
    fees = models.PositiveBigIntegerField(default=0)
    places = models.PositiveIntegerField(default=0)
    reason = models.TextField(blank=True)
    category = models.CharField(max_length=40, blank=True, help_text="Of a rejection.")
    by = models.CharField(max_length=200)
    note = models.TextField(blank=True, help_text="What happened, if it was not plain success.")
    dismissed = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    expected = models.PositiveBigIntegerField(default=0, help_text="Their bonuses once it is paid.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    doubted_at = models.DateTimeField(null=True, help_text="The first send that may have worked.")

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["recruitment", "state"])]
        constraints = [
            models.UniqueConstraint(
                fields=["submission", "purpose"], name="one_payment_per_person_and_purpose"
            )
        ]

    def __str__(self) -> str:
        if self.kind == self.Kind.BONUS:
            what = "Late reward" if self.purpose == self.LATE_REWARD else "Bonus"
            return f"{what} of {self.recruitment.money(self.amount)} for {self.submission}"
        return f"{self.get_kind_display()} {self.submission or ''}".strip()


def returned_when_asked() -> models.Q:
    """The submissions of people who gave up the pay for finished work. Other finishers are owed.

    A request does not count if it never went out, or if it was made before they finished.
    """
    asked = Action.objects.filter(
        submission=models.OuterRef("pk"),
        purpose=Action.RETURN,
        state=Action.State.CONFIRMED,
        sent_at__isnull=False,
        created_at__gte=models.OuterRef("participation__finished_at"),
    )
    return models.Q(models.Exists(asked), status=Status.RETURNED)
