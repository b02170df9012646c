from datetime import datetime

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Long work. The row is the truth; a Celery message carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey("Project", on_delete=models.CASCADE)
    kind = models.CharField(max_length=40)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    # Whoever holds this token may report progress and store the result; nobody else.
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    resent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def done(self) -> bool:
        return self.state == self.State.DONE

    @property
    def expected_end(self) -> datetime | None:
        # The first few percent are start-up, and say little about the rest.
        if self.state != self.State.RUNNING or not self.started_at or self.progress < 0.03:
            return None
        return self.started_at + (timezone.now() - self.started_at) / self.progress
