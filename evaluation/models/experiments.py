from django.db import models

from evaluation.models.corpora import Corpus
from evaluation.models.jobs import Job
from evaluation.models.projects import ProjectRecord


class Experiment(ProjectRecord):
    """A comparison of models on a corpus. Its own job tags the corpus and then queues the folds."""

    corpus = models.ForeignKey(Corpus, on_delete=models.PROTECT, related_name="experiments")
    plan = models.JSONField(help_text="A modeling.comparison.plan.Plan.")
    knowledge = models.JSONField(help_text="A modeling.tagging.documents.Knowledge.")
    job = models.OneToOneField(Job, on_delete=models.PROTECT)
    tags = models.FileField(upload_to="experiments/", max_length=300, blank=True)
    statistics = models.JSONField(null=True, help_text="Counts of the tagged corpus.")

    @property
    def jobs(self) -> list[Job]:
        return [self.job, *(fold.job for fold in self.folds.all())]

    @property
    def state(self) -> Job.State:
        states = {job.state for job in self.jobs}
        if not states.isdisjoint(Job.UNFINISHED):
            return Job.State.QUEUED if states == {Job.State.QUEUED} else Job.State.RUNNING
        stopped = (state for state in (Job.State.FAILED, Job.State.CANCELLED) if state in states)
        return next(stopped, Job.State.DONE)


class ExperimentFold(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="folds")
    repeat = models.PositiveSmallIntegerField()
    fold = models.PositiveSmallIntegerField()
    job = models.OneToOneField(Job, on_delete=models.PROTECT)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["experiment", "repeat", "fold"], name="one_job_per_fold"
            )
        ]

    def __str__(self) -> str:
        return f"Repeat {self.repeat + 1}, fold {self.fold + 1}"


class ExperimentRun(models.Model):
    """One model's result on one fold, stored as soon as it is known."""

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="runs")
    key = models.CharField(max_length=100)
    result = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["experiment", "key"], name="one_result_per_run")
        ]

    def __str__(self) -> str:
        return self.key
