from typing import Any

from django.db import models

from analysis.stimuli import REAL
from evaluation.models.corpora import Document
from evaluation.models.projects import ProjectRecord
from evaluation.models.training import Training

_EXPLANATION_COLUMNS = ["document", "explanation", "label", "true_label", "probability"]
# The only key in the recipe of a set that is being written or deleted: when it may be purged.
HIDDEN_UNTIL = "hidden_until"


class _Sets(models.Manager["ExplanationSet"]):
    def __init__(self, *, hidden: bool = False) -> None:
        super().__init__()
        self._is_hidden = hidden

    def get_queryset(self) -> models.QuerySet["ExplanationSet"]:
        hidden = models.Q(recipe__has_key=HIDDEN_UNTIL)
        return super().get_queryset().filter(hidden if self._is_hidden else ~hidden)


class ExplanationSet(ProjectRecord):
    """Items, conditions, and a stimulus for each pair. It can gain conditions, but never edits."""

    training = models.ForeignKey(
        Training, null=True, on_delete=models.PROTECT, related_name="explanation_sets"
    )
    recipe = models.JSONField(default=dict, help_text="How the items were drawn and worded.")
    notes = models.JSONField(default=list, help_text="What a reader of the results must know.")

    objects = _Sets()
    hidden = _Sets(hidden=True)

    @property
    def is_table(self) -> bool:
        """Whether it holds any columns that a researcher imported, rather than explanations."""
        return "columns" in self.recipe

    @property
    def columns(self) -> list[str]:
        return list(self.recipe.get("columns", _EXPLANATION_COLUMNS))

    @property
    def compared_conditions(self) -> models.QuerySet["Condition"]:
        return self.conditions.filter(compared=True)

    @property
    def sensitive(self) -> bool:
        return self.items.filter(document__corpus__sensitive=True).exists()


class Condition(models.Model):
    """A way of explaining, or a system whose outputs are judged."""

    explanations = models.ForeignKey(
        ExplanationSet, on_delete=models.CASCADE, related_name="conditions"
    )
    name = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    faithfulness = models.JSONField(null=True, help_text="How well it reflects its model.")
    compared = models.BooleanField(default=True, help_text="False if no real trial has it.")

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
    role = models.CharField(max_length=200, default=REAL)
    columns = models.JSONField(default=dict, help_text="A table's cells that its stimuli share.")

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
    # make up the whole document. From a table of stimuli: {"columns": {column: text}}.
    content = models.JSONField()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "stimuli"
        constraints = [
            models.UniqueConstraint(fields=["item", "condition"], name="one_stimulus_per_cell")
        ]

    def __str__(self) -> str:
        return stimulus_text(self.content)

    @property
    def own_columns(self) -> dict[str, Any]:
        """The cells that belong to it, and not to its item."""
        return dict(self.content.get("columns", {"explanation": self.content}))

    @property
    def cells(self) -> dict[str, Any]:
        """Its row, by column. Every cell is text but an explanation, which is its `content`."""
        item = self.item
        cells = {"label": self.label, "true_label": item.true_label}
        if "columns" not in self.content:
            probability = "" if item.probability is None else f"{item.probability:.0%}"
            cells |= {"document": item.text, "probability": probability}
        return cells | item.columns | self.own_columns


class PairList(models.Model):
    """A researcher's own choice of the pairs to compare. It never changes."""

    explanations = models.ForeignKey(ExplanationSet, on_delete=models.CASCADE)
    pairs = models.JSONField(help_text="Each is an item's key and two conditions' names.")

    def __str__(self) -> str:
        return f"{len(self.pairs):,} pairs"


def stimulus_text(content: dict) -> str:
    if "columns" in content:
        return "\n".join(content["columns"].values())
    if "highlights" in content:
        return "".join(
            f"[{text} {weight:+.2g}]" if weight else text for text, weight in content["highlights"]
        )
    return ", ".join(content["keywords"]) if "keywords" in content else content["text"]
