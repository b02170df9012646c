"""Who may see and change what. Administrators may do everything; others go by membership."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from evaluation.errors import Refused
from evaluation.models import Membership, Project
from evaluation.models.projects import project_of

ModelT = TypeVar("ModelT", bound=Model)
Role = Membership.Role
EDITORS = [Role.OWNER, Role.EDITOR]


class Forbidden(Refused):
    """The person can see the project, but their role does not allow this."""


def visible(request: HttpRequest, model: type[ModelT]) -> QuerySet[ModelT]:
    """Every page finds its records through here."""
    records = model._default_manager.all()
    if is_administrator(request):
        return records
    path = (
        "" if model is Project else "project__" if hasattr(model, "project") else "study__project__"
    )
    return records.filter(**{f"{path}memberships__user": request.user})


def editable_projects(request: HttpRequest) -> QuerySet[Project]:
    if is_administrator(request):
        return Project.objects.all()
    return Project.objects.filter(memberships__user=request.user.pk, memberships__role__in=EDITORS)


def fetch(request: HttpRequest, model: type[ModelT], pk: int, *, changes: bool = True) -> ModelT:
    """A POST needs an editor, unless it `changes` nothing."""
    record = get_object_or_404(visible(request, model), pk=pk)
    if changes:
        request.META["project"] = project_of(record)  # A page tells viewers that they only read.
        if request.method not in ("GET", "HEAD"):
            require_editor(request, project_of(record))
    return record


def may(request: HttpRequest, project: Project, **membership: Any) -> bool:
    if is_administrator(request):
        return True
    return project.memberships.filter(user=request.user.pk, **membership).exists()


def require_editor(request: HttpRequest, project: Project) -> None:
    if not may(request, project, role__in=EDITORS):
        raise Forbidden(f"You are a viewer of {project}. Ask an owner to make you an editor.")


def require_owner(request: HttpRequest, project: Project) -> None:
    if not may(request, project, role=Role.OWNER):
        raise Forbidden(f"Only an owner of {project} can do that.")


def require_spending(
    request: HttpRequest, project: Project, *, for_work_done: bool = False
) -> None:
    """A right that no administrator has confirmed still pays people for the work that they did."""
    confirmed = {} if for_work_done else {"spending_unconfirmed": False}
    if not may(request, project, can_spend=True, **confirmed):
        raise Forbidden(
            f"That spends the installation's money, which you may not do in {project}. "
            "Ask an administrator to do it, or to allow it on the project's page."
        )


def sees_balance(request: HttpRequest, project: Project) -> bool:
    """The recruiter's account is the whole installation's."""
    return may(request, project, can_spend=True, spending_unconfirmed=False)


def sees_ids(request: HttpRequest, project: Project) -> bool:
    return may(request, project, role__in=EDITORS)


def is_administrator(request: HttpRequest) -> bool:
    return bool(getattr(request.user, "is_superuser", False))
