"""Projects, who may do what in them, and how long ids are kept."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import Membership, Project

DEFAULT_PROJECT, DEMO_PROJECT = "My project", "Demo"
Role = Membership.Role


@transaction.atomic
def project_named(name: str = DEFAULT_PROJECT) -> Project:
    """For commands, which act for the whole installation."""
    project, created = Project.objects.get_or_create(name=_checked(name))
    if created:
        audit(COMMAND, "Created the project.", project)
    return project


@contextmanager
def project_for_import(name: str = DEFAULT_PROJECT) -> Iterator[Project]:
    """`project_named`, for an import that may be refused."""
    existing = Project.objects.filter(name=_checked(name)).first()
    with nullcontext(existing) if existing else kept_only_if_used(project_named(name)) as project:
        yield project


@contextmanager
def kept_only_if_used(new: Project) -> Iterator[Project]:
    """Removes a project that was made for an import which then fails.

    One transaction around both would keep other writers waiting while the file is read.
    """
    try:
        yield new
    except Exception:
        with suppress(ProtectedError), transaction.atomic():
            new.audit.all().delete()
            new.delete()
        raise


@transaction.atomic
def create_project(*, name: str, owner: User) -> Project:
    project, created = Project.objects.get_or_create(name=_checked(name))
    # Commands put their work in these two, so only an administrator may own them.
    reserved = project.name in (DEFAULT_PROJECT, DEMO_PROJECT) and not owner.is_superuser
    if reserved or not created:
        raise Refused("That name is taken. Choose another.")
    project.memberships.create(user=owner, role=Role.OWNER)
    audit(owner.get_username(), "Created the project.", project)
    return project


@transaction.atomic
def set_member(
    *,
    project: Project,
    username: str,
    role: str | None,
    can_spend: bool | None = None,
    actor: Actor = COMMAND,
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
        if project.memberships.filter(user=user).delete()[0]:
            audit(actor, "Removed a member.", project, username)
        return
    changes: dict[str, object] = {"role": role}
    if can_spend is not None or role == Role.VIEWER:
        changes |= {"can_spend": bool(can_spend), "spending_unconfirmed": False}
    if project.memberships.filter(user=user, **changes).exists():
        return
    member, added = project.memberships.update_or_create(user=user, defaults=changes)
    rights = f"{username}: {role}, who may {'spend' if member.can_spend else 'not spend'}"
    audit(actor, "Added a member." if added else "Changed a membership.", project, rights)


@transaction.atomic
def set_retention(*, project: Project, days: int | None, actor: Actor = COMMAND) -> None:
    if (
        Project.objects.filter(pk=project.pk)
        .exclude(retention_days=days)
        .update(retention_days=days)
    ):
        limit = "no limit" if days is None else f"{days} days"
        audit(actor, "Changed how long ids are kept.", project, limit)


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= 200:
        raise Refused("A project's name needs 1 to 200 characters.")
    return name.strip()
