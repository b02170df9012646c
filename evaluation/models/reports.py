from django.db import models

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
