from functools import cached_property

from django.db import models

from evaluation.models.corpora import Corpus, Document
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord
from modeling.ksat.scheme import Scheme, parse_scheme


class KsatRun(ProjectRecord):
    """KSAT and its rivals, trained on one corpus under one scheme, over the same splits."""

    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="ksat_runs")
    scheme_source = models.TextField()
    settings = models.JSONField(help_text="A modeling.ksat.settings.Settings.")
    split_column = models.TextField(blank=True)
    group_column = models.TextField(blank=True)
    job = models.OneToOneField(Job, on_delete=models.PROTECT)
    result = models.JSONField(null=True, help_text="Table 1, and each fold's annotation.")
    folder = models.CharField(
        max_length=300, blank=True, help_text="Where storage holds its folds' files."
    )

    class Meta(ProjectRecord.Meta):
        verbose_name = "KSAT run"

    @cached_property
    def scheme(self) -> Scheme:
        return parse_scheme(self.scheme_source)


class KsatPrediction(models.Model):
    """What KSAT made of a document that it was not trained on. Outcomes are positions."""

    run = models.ForeignKey(KsatRun, on_delete=models.CASCADE, related_name="predictions")
    document = models.ForeignKey(Document, on_delete=models.CASCADE, related_name="+")
    fold = models.PositiveSmallIntegerField()
    outcome = models.PositiveSmallIntegerField()
    true_outcome = models.PositiveSmallIntegerField()
    probability = models.FloatField()
    reading = models.JSONField(help_text="A modeling.ksat.readings.Reading.")
    vectors = models.BinaryField(help_text="The last layer's CLS, then KCLS, as float16.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "document"], name="one_ksat_prediction_each")
        ]

    def __str__(self) -> str:
        return f"KSAT's prediction {self.pk}"
