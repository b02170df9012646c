from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse


class Project(models.Model):
    name = models.CharField(max_length=200, unique=True)
    retention_days = models.PositiveIntegerField(
        "days to keep recruiters' ids",
        null=True,
        blank=True,
        validators=[MaxValueValidator(36_500)],
        help_text="Counted from the day that a person's last study here closed. "
        "Leave empty to keep them.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        EDITOR = "editor"
        VIEWER = "viewer"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    role = models.CharField(max_length=20, choices=Role)
    can_spend = models.BooleanField(default=False)
    spending_unconfirmed = models.BooleanField(
        default=False, help_text="The right dates from when owners could grant it."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_each")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role}"


class AuditEntry(models.Model):
    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="audit")
    # A name and not a key, so that the entry outlives the account.
    actor = models.CharField(max_length=200)
    # A sentence. Release 0.1.0 stored the name of a route or a command.
    action = models.CharField(max_length=200)
    subject = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"


class ProjectRecord(models.Model):
    """Something that belongs to a project and has a page, routed by its model's name."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT)
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(str(self._meta.model_name), args=[self.pk])


def project_of(record: Any) -> Project:
    if isinstance(record, Project):
        return record
    return record.project if hasattr(record, "project") else record.study.project
