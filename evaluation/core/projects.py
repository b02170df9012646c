"""Projects, who may do what in them, and the record of who did."""

from django.contrib.auth.models import User
from django.db import transaction

from evaluation.errors import Refused
from evaluation.models import AuditEntry, Membership, Project

DEFAULT_PROJECT, DEMO_PROJECT = "My project", "Demo"
Role = Membership.Role


def project_named(name: str = DEFAULT_PROJECT) -> Project:
    """For commands, which act for the whole installation."""
    return Project.objects.get_or_create(name=_checked(name))[0]


@transaction.atomic
def create_project(*, name: str, owner: User) -> Project:
    project, created = Project.objects.get_or_create(name=_checked(name))
    # Commands put their work in these two, so only an administrator may own them.
    reserved = project.name in (DEFAULT_PROJECT, DEMO_PROJECT) and not owner.is_superuser
    if reserved or not created:
        raise Refused("That name is taken. Choose another.")
    project.memberships.create(user=owner, role=Role.OWNER)
    return project


@transaction.atomic
def set_member(
    *, project: Project, username: str, role: str | None, can_spend: bool | None = None
) -> None:
    """A role of None removes them. A `can_spend` of None leaves that right as it is."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if not (user := User.objects.filter(username=username).first()):
        raise Refused(f"There is no user {username!r}. An administrator adds them, under Users.")
    if can_spend and role == Role.VIEWER:
        raise Refused("A viewer changes nothing, so cannot spend. Make them an editor.")
    owners = project.memberships.filter(role=Role.OWNER)
    if role != Role.OWNER and list(owners.values_list("user", flat=True)) == [user.pk]:
        raise Refused("A project needs an owner. Make someone else one first.")
    if role is None:
        project.memberships.filter(user=user).delete()
        return
    changes: dict[str, object] = {"role": role}
    if can_spend is not None or role == Role.VIEWER:
        changes |= {"can_spend": bool(can_spend), "spending_unconfirmed": False}
    project.memberships.update_or_create(user=user, defaults=changes)


def set_retention(*, project: Project, days: int | None) -> None:
    Project.objects.filter(pk=project.pk).update(retention_days=days)


def audit(*, project: Project, actor: str, action: str, subject: str = "") -> None:
    AuditEntry.objects.create(project=project, actor=actor, action=action, subject=subject)


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= 200:
        raise Refused("A project's name needs 1 to 200 characters.")
    return name.strip()
