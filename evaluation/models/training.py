from django.db import models

from evaluation.models.corpora import Corpus, Document
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord
from modeling.catalog import MODELS, SOURCES


class Training(ProjectRecord):
    """Models cross-fitted on one corpus, over the same folds."""

    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="trainings")
    model_names = models.JSONField()
    preset = models.CharField(max_length=40)
    folds = models.PositiveSmallIntegerField()
    seed = models.PositiveIntegerField()
    split_column = models.TextField(blank=True)
    group_column = models.TextField(blank=True)
    options = models.JSONField(default=dict, help_text="The device, transformer and vector files.")
    knowledge = models.JSONField(default=dict, help_text="A modeling.tagging.documents.Knowledge.")
    job = models.OneToOneField(Job, on_delete=models.PROTECT)

    @property
    def splits_title(self) -> str:
        if self.split_column:
            return f"tested on the test rows of its column “{self.split_column}”"
        grouped = f" that keep each “{self.group_column}” together" if self.group_column else ""
        return f"{self.folds} folds{grouped}"

    @property
    def source_title(self) -> str:
        return SOURCES[self.knowledge.get("source", "wordnet")].title

    @property
    def finished_models(self) -> list["TrainedModel"]:
        """None until the job is done, since their predictions are stored in turns."""
        return list(self.trained.all()) if self.job.done else []

    @property
    def collapse_warnings(self) -> list[str]:
        return [
            f"{model}'s balancing weight p has collapsed: KW-replacement replaces "
            f"{model.balance['replaced_share']:.0%} of the tagged words shown, so its explanations "
            "do not weigh each word against its concept. "
            + ("Try a larger corpus." if self.preset == "best" else "Try the best preset.")
            for model in self.finished_models
            if model.balance and model.balance["collapsed"]
        ]


class TrainedModel(models.Model):
    training = models.ForeignKey(Training, on_delete=models.CASCADE, related_name="trained")
    name = models.CharField(max_length=40)
    scores = models.JSONField(help_text="Macro-F1 on each held-out fold.")
    balance = models.JSONField(null=True, help_text="The balancing weight p, where there is one.")
    folder = models.CharField(max_length=300, help_text="Where storage holds its folds' files.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["training", "name"], name="one_model_per_name")
        ]

    def __str__(self) -> str:
        return MODELS[self.name].title

    @property
    def macro_f1(self) -> float:
        return sum(self.scores) / len(self.scores)


class Prediction(models.Model):
    """What a model made of a document that it was not trained on."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="predictions")
    document = models.ForeignKey(Document, on_delete=models.CASCADE, related_name="predictions")
    fold = models.PositiveSmallIntegerField()
    label = models.CharField(max_length=200)
    probability = models.FloatField()
    explainable = models.BooleanField()
    reading = models.JSONField()
    faithfulness = models.JSONField(default=dict, help_text="By kind of explanation and measure.")
    controls = models.JSONField(default=dict, help_text="The words of the control conditions.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "document"], name="one_prediction_each")
        ]

    def __str__(self) -> str:
        return self.label
