from django.db import models
from django.utils import timezone

from evaluation.models.answers import Participation
from evaluation.models.jobs import Job
from evaluation.models.studies import Study


class Look(models.Model):
    """Someone chose to see a study's outcomes while it was still collecting them."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="looks")
    actor = models.CharField(max_length=200)
    answers = models.PositiveIntegerField(help_text="How many were counted then.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Look {self.pk}"


class StudyEvent(models.Model):
    """Something that a report may have to disclose, as it stood when it happened."""

    class Kind(models.TextChoices):
        RESULTS_READ = "results_read"
        # Its results could be read under 0.1.0, which did not record that.
        READING_UNKNOWN = "reading_unknown"
        CLOSED_EARLY = "closed_early"
        EXCLUDED = "excluded"
        INCLUDED = "included"
        ERASED = "erased"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    participation = models.ForeignKey(
        Participation, null=True, on_delete=models.CASCADE, related_name="events"
    )
    reason = models.TextField(blank=True, help_text="For an exclusion. Erasure empties it.")
    answers = models.PositiveIntegerField(null=True, help_text="Counted at an early close.")
    after_reading = models.BooleanField(
        null=True, help_text="Whether the results had been read. Empty where that is unknown."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at", "pk"]

    def __str__(self) -> str:
        return f"Event {self.pk}"


class WaveEnd(models.Model):
    """A wave filled, and this is what the stopping rule made of it."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="wave_ends")
    number = models.PositiveSmallIntegerField()
    # A rehearsal's waves are decided by its own job.
    job = models.OneToOneField(Job, null=True, on_delete=models.PROTECT)
    decision = models.JSONField(null=True, help_text="A WaveDecision. It holds outcomes.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_end_per_wave")]

    def __str__(self) -> str:
        return f"End of wave {self.number}"

    @property
    def stops(self) -> bool:
        return bool(self.decision and self.decision["stops"])


class PreparedReport(models.Model):
    """A large study's report as a job made it. It can always be made again."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="prepared_reports")
    all_pairs = models.BooleanField()
    stamp = models.CharField(max_length=64, help_text="A hash of what it was made from.")
    job = models.OneToOneField(Job, on_delete=models.PROTECT)
    files = models.FileField(upload_to="reports", blank=True, help_text="A zip, once it is done.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "all_pairs"], name="one_prepared_report")
        ]

    def __str__(self) -> str:
        return f"Prepared report {self.pk}"
