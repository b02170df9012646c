from django.db import models
from django.urls import reverse

from evaluation.design.formats.media import LONGEST_PATH
from evaluation.models.explanations import ExplanationSet


class Asset(models.Model):
    """An image or a recording that a table names, as raters get it: without its metadata."""

    explanations = models.ForeignKey(
        ExplanationSet, on_delete=models.CASCADE, related_name="assets"
    )
    path = models.CharField(max_length=LONGEST_PATH, help_text="As the table's cells have it.")
    sha256 = models.CharField(max_length=64)
    file = models.FileField(max_length=200, help_text="Named by its hash, in its set's folder.")
    content_type = models.CharField(max_length=40)
    size = models.PositiveIntegerField()
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["explanations", "path"], name="one_asset_per_path")
        ]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        """For researchers. A rater has an address of their own for it."""
        return reverse("explanationset-asset", args=[self.explanations_id, self.pk])

    @property
    def is_image(self) -> bool:
        return self.content_type.startswith("image/")
