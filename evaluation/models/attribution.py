from django.db import models

from evaluation.models.corpora import Corpus
from evaluation.models.explanations import ExplanationSet
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord


class AttributionRun(ProjectRecord):
    """The work of explaining a Hugging Face classifier on a corpus. It ends in a set."""

    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="attribution_runs")
    settings = models.JSONField(help_text="A modeling.attribution.catalog.AttributionSettings.")
    split_column = models.TextField(blank=True)
    group_column = models.TextField(blank=True)
    job = models.OneToOneField(Job, on_delete=models.PROTECT)
    explanations = models.OneToOneField(
        ExplanationSet, null=True, on_delete=models.CASCADE, related_name="attribution_run"
    )
