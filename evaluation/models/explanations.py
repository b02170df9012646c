from django.db import models

from evaluation.models.corpora import Document
from evaluation.models.projects import ProjectRecord
from evaluation.models.training import Training


class ExplanationSet(ProjectRecord):
    """Items, conditions, and a stimulus for each pair. It can gain conditions, but never edits."""

    training = models.ForeignKey(
        Training, null=True, on_delete=models.PROTECT, related_name="explanation_sets"
    )
    recipe = models.JSONField(default=dict, help_text="How the items were drawn and worded.")
    notes = models.JSONField(default=list, help_text="What a reader of the results must know.")

    @property
    def sensitive(self) -> bool:
        return self.items.filter(document__corpus__sensitive=True).exists()


class Condition(models.Model):
    """A way of explaining."""

    explanations = models.ForeignKey(
        ExplanationSet, on_delete=models.CASCADE, related_name="conditions"
    )
    name = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    faithfulness = models.JSONField(null=True, help_text="How well it reflects its model.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["explanations", "name"], name="one_condition_per_name")
        ]

    def __str__(self) -> str:
        return self.title


class Item(models.Model):
    """A document, as a study uses it."""

    explanations = models.ForeignKey(ExplanationSet, on_delete=models.CASCADE, related_name="items")
    document = models.ForeignKey(Document, null=True, on_delete=models.PROTECT)
    key = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    true_label = models.CharField(max_length=200, blank=True)
    probability = models.FloatField(null=True)
    band = models.CharField(max_length=40, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["explanations", "key"], name="one_item_per_key")
        ]

    def __str__(self) -> str:
        return self.key


class Stimulus(models.Model):
    """One item under one condition: a model's label, and its explanation."""

    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="stimuli")
    condition = models.ForeignKey(Condition, on_delete=models.CASCADE, related_name="stimuli")
    label = models.CharField(max_length=200)
    # {"keywords": [term]}, {"text": text}, or {"highlights": [[text, weight]]}, whose texts
    # make up the whole document.
    content = models.JSONField()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "stimuli"
        constraints = [
            models.UniqueConstraint(fields=["item", "condition"], name="one_stimulus_per_cell")
        ]

    def __str__(self) -> str:
        return stimulus_text(self.content)


def stimulus_text(content: dict) -> str:
    if "highlights" in content:
        return "".join(
            f"[{text} {weight:+.2g}]" if weight else text for text, weight in content["highlights"]
        )
    return ", ".join(content["keywords"]) if "keywords" in content else content["text"]
