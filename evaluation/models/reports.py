from django.db import models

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
