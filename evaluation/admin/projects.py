from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.access import (
    Forbidden,
    editable_projects,
    is_administrator,
    may,
    require_owner,
)
from evaluation.admin.audit_wording import sentence
from evaluation.admin.pages import (
    action,
    actor_of,
    fetch,
    page,
    paged,
    posted,
    refusals_on,
    route,
    visible,
)
from evaluation.core.projects import (
    DEFAULT_PROJECT,
    create_project,
    kept_only_if_used,
    set_member,
    set_retention,
)
from evaluation.errors import Refused
from evaluation.models import Membership, Project


class UploadForm(forms.Form):
    """A file, and the project that it goes into."""

    file = forms.FileField(help_text="CSV, TSV, JSON Lines or xlsx, gzipped or not.")
    name = forms.CharField(max_length=200, required=False, help_text="The file's, if left empty.")

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request), request.FILES or None)
        self._user = cast(User, request.user)
        if projects := editable_projects(request).order_by("-pk"):
            # An administrator sees every project, and must not fill another's by accident.
            own = projects.filter(Q(memberships__user=self._user) | Q(memberships=None))
            self.fields["project"] = forms.ModelChoiceField(
                projects, initial=own.first(), empty_label="Choose a project"
            )

    @contextmanager
    def upload(self) -> Iterator[dict[str, Any]]:
        """Someone who has no project yet gets one of their own, unless the upload is refused."""
        if "project" in self.cleaned_data:
            yield self.cleaned_data
            return
        name = DEFAULT_PROJECT if self._user.is_superuser else f"{self._user}'s project"
        with kept_only_if_used(create_project(name=name, owner=self._user)) as project:
            yield self.cleaned_data | {"project": project}


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=200)


class MemberForm(forms.Form):
    username = forms.CharField(help_text="Name a member again to change their role.")
    role = forms.ChoiceField(
        choices=Membership.Role,
        initial=Membership.Role.EDITOR,
        help_text="Viewers read, editors also change things, and owners also manage the project.",
    )
    can_spend = forms.BooleanField(label="May spend money", required=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        if not is_administrator(request):
            del self.fields["can_spend"]


class RetentionForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["retention_days"]


def index(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(create_project(owner=cast(User, request.user), **form.cleaned_data))
    return page(request, "project_list", "Projects", projects=visible(request, Project), form=form)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(request, Project, pk)
    records = paged(request, project.audit.all())
    return page(
        request,
        "project",
        project,
        project=project,
        members=project.memberships.select_related("user"),
        is_owner=may(request, project, role=Membership.Role.OWNER),
        member_form=MemberForm(request),
        retention_form=RetentionForm(instance=project),
        records=records,
        log=[(entry, sentence(entry.action)) for entry in records],
    )


def _owned(request: HttpRequest, pk: int) -> Project:
    project = fetch(request, Project, pk)
    require_owner(request, project)
    return project


def _values(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused(
            " ".join(f"{form[name].label}: {why[0]}" for name, why in form.errors.items())
        )
    return form.cleaned_data


@action
def member(request: HttpRequest, pk: int) -> HttpResponse:
    project, values = _owned(request, pk), _values(MemberForm(request))
    if request.POST.get("can_spend") and not is_administrator(request):
        raise Forbidden("Only an administrator can allow someone to spend money.")
    if "stop_spending" in request.POST:
        values["can_spend"] = False
    if "remove" in request.POST:
        values["role"] = None
    set_member(project=project, actor=actor_of(request), **values)
    return redirect(project)


@action
def retention(request: HttpRequest, pk: int) -> HttpResponse:
    project, days = _owned(request, pk), _values(RetentionForm(request.POST))["retention_days"]
    set_retention(project=project, days=days, actor=actor_of(request))
    return redirect(project)


routes = [
    route("projects/", index, "project-list"),
    route("projects/<int:pk>/", detail, "project"),
    route("projects/<int:pk>/member/", member, "project-member"),
    route("projects/<int:pk>/retention/", retention, "project-retention"),
]
