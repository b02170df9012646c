"""Language models' answers. They share no table with people's, so nothing can pool the two."""

from django.db import models

from evaluation.design.judges import JudgeSettings
from evaluation.models.jobs import Job
from evaluation.models.studies import Study, Trial


class Judge(models.Model):
    """One model on one study, over all its runs. Its key is never stored."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="judges")
    name = models.CharField(max_length=200)
    settings = models.JSONField(help_text="Of the latest run. Read it through `parsed_settings`.")
    spent = models.PositiveBigIntegerField(
        default=0, help_text="In millionths. A request counts at its dearest until it is answered."
    )
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_judge_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def parsed_settings(self) -> JudgeSettings:
        return JudgeSettings.model_validate(self.settings)


class JudgeAnswer(models.Model):
    judge = models.ForeignKey(Judge, on_delete=models.CASCADE, related_name="answers")
    trial = models.ForeignKey(Trial, on_delete=models.CASCADE, related_name="+")
    values = models.JSONField(null=True, help_text="Null if the study's form refused its replies.")
    request_hash = models.CharField(max_length=64, help_text="An equal request reuses the reply.")
    reply = models.TextField()
    served_by = models.TextField(blank=True, help_text="The server's own name for the model.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judge", "trial"], name="one_judgement_per_trial")
        ]
        indexes = [models.Index(fields=["judge", "request_hash"])]

    def __str__(self) -> str:
        return f"Judge's answer {self.pk}"
