"""Adding raters or items to a launched study."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evaluation.admin.pages import (
    actor_of,
    explains_refusals,
    fetch,
    page,
    posted,
    refusals_on,
    require_spending,
    route,
)
from evaluation.models import ExplanationSet, Study
from evaluation.recruiting.actions import MAX_REASON
from evaluation.studies.extension import check_extendable, plan_extension
from evaluation.workflows.extension import describe_extension, extend_study, extension_cost


class ExtensionForm(forms.Form):
    raters = forms.IntegerField(
        label="More raters for every item", required=False, min_value=1, max_value=1000
    )
    stimuli = forms.ModelChoiceField(
        ExplanationSet.objects.none(),
        label="Or the new items of a set",
        required=False,
        empty_label="No new items",
        help_text="It needs the study's conditions. Items that the study has are skipped.",
    )
    reason = forms.CharField(max_length=MAX_REASON, help_text="The report prints it.")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        field: Any = self.fields["stimuli"]
        field.queryset = ExplanationSet.objects.filter(project=study.project_id)


@explains_refusals
def extend(request: HttpRequest, pk: int) -> HttpResponse:
    study = fetch(request, Study, pk)
    check_extendable(study)
    form, meaning, terms = ExtensionForm(study, posted(request)), [], ""
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            extension = plan_extension(study, raters=given["raters"] or 0, stimuli=given["stimuli"])
            if cost := extension_cost(extension):
                require_spending(request, study.project)
            meaning = describe_extension(extension)
            # The form may have been edited since it said what the extension means.
            terms = f"{extension.raters} {extension.stimuli and extension.stimuli.pk} {cost}"
            if request.POST.get("confirmed") == terms:
                extend_study(
                    extension=extension,
                    reason=given["reason"],
                    confirmed=cost,
                    actor=actor_of(request),
                )
                messages.success(request, "The study is extended, and its new places are open.")
                return redirect(study)
    title = f"Extend {study}"
    return page(
        request, "study_extend", title, study=study, form=form, meaning=meaning, terms=terms
    )


routes = [route("studies/<int:pk>/extend/", extend, "study-extend")]
