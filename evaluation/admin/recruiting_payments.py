"""Review, bonuses, the budget and the ledger."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect

from evaluation.admin.access import sees_ids
from evaluation.admin.pages import (
    View,
    action,
    actor_of,
    explains_refusals,
    fetch,
    logged_download,
    page,
    paged,
    posted,
    refusals_on,
    require_spending,
    route,
)
from evaluation.admin.recruiting_forms import BonusForm, ReasonForm
from evaluation.design.flags import FLAGS
from evaluation.design.recruiting import APPROVAL_RULES
from evaluation.errors import AlreadyDone, Refused
from evaluation.models import Study
from evaluation.models.recruiting import Action, Recruitment, Submission
from evaluation.recruiting import bonuses, reconciliation, review
from evaluation.recruiting.accounts import money_summary, paid_people
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.launching import set_approval_rule, set_budget
from evaluation.recruiting.ledger import ledger_actions, ledger_csv
from evaluation.recruiting.listing import reopen
from evaluation.recruiting.messages import may_be_asked_to_return
from evaluation.studies.recruiting_settings import parse_amount, require_paid
from hits.recruiter import Status

_SHOWN = ("awaiting", "paid", "everyone")


def recruitment_for(request: HttpRequest, pk: int, *, for_work_done: bool = False) -> Recruitment:
    """Every change on these pages decides where money goes."""
    study = fetch(request, Study, pk)
    if request.method == "POST":
        require_spending(request, study.project, for_work_done=for_work_done)
        if study.simulated:
            raise Refused("This is a rehearsal. Its ledger can be read, but not changed.")
    return require_paid(study)


def may_repeat(view: View) -> View:
    """Answer the second request of a double click with a success message, not an error."""

    @wraps(view)
    def guarded(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponse:
        try:
            return view(request, pk=pk, **arguments)
        except AlreadyDone as repeat:
            return done(request, pk, str(repeat))

    return guarded


def numbers(given: list[str]) -> list[int]:
    if not all(each.isascii() and each.isdigit() and len(each) < 18 for each in given):
        raise Http404
    return [int(each) for each in given]


def done(request: HttpRequest, pk: int, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("study-payments", pk)


@explains_refusals
def payments(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk)
    awaiting, paid = review.awaiting_review(recruitment), paid_people(recruitment)
    groups = dict(zip(_SHOWN, (awaiting, paid, recruitment.submissions.all()), strict=True))
    if (shown := request.GET.get("show", "")) not in groups:
        shown = "awaiting" if awaiting.exists() else "everyone"
    people = groups[shown].select_related("participation__participant").prefetch_related("actions")
    records = paged(request, people)
    finished = len(review.finished_and_waiting(recruitment))
    return page(
        request,
        "recruiting/payments",
        f"Payments for {recruitment.study}",
        study=recruitment.study,
        recruitment=recruitment,
        money=money_summary(recruitment.study),
        alerts=needs_attention(recruitment),
        groups={name: group.count() for name, group in groups.items()},
        shown=shown,
        records=records,
        rows=[_row(each) for each in records],
        finished=finished,
        unchecked=recruitment.submissions.exclude(check_due=None).count(),
        rules=APPROVAL_RULES,
        # A template would call the recruiter's class.
        offers={
            "carries_messages": recruitment.recruiter.carries_messages,
            "has_demographics": recruitment.recruiter.has_demographics,
        },
        returnable=set(may_be_asked_to_return(recruitment).values_list("pk", flat=True)),
        demographics=recruitment.actions.filter(kind=Action.Kind.DEMOGRAPHICS).last(),
    )


def _row(person: Submission) -> dict[str, object]:
    participation, actions = person.participation, list(person.actions.all())
    duration = participation.duration if participation else None
    asked = [each for each in actions if each.state in Action.LIVE]
    live = [each for each in asked if each.kind not in Action.TO_A_PERSON]
    return {
        "person": person,
        "minutes": duration and duration.total_seconds() / 60,
        "flags": [FLAGS[flag] for flag in participation.flags] if participation else [],
        "paid": sum(each.amount for each in live if each.state == Action.State.CONFIRMED),
        "on_its_way": any(each.state in Action.UNFINISHED for each in live),
        "undecided": person.status == Status.SUBMITTED and not live,
        "asked_to_return": any(each.purpose == Action.RETURN for each in asked),
    }


@action
@may_repeat
def approve(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk, for_work_done=True)
    people = numbers(request.POST.getlist("person"))
    if "finished" in request.POST:
        people = review.finished_and_waiting(recruitment)
    elif not people:
        raise Refused("Tick at least one person first.")
    count = review.approve(recruitment=recruitment, people=people, actor=actor_of(request))
    if not count:
        raise AlreadyDone("Their submissions are already decided.")
    return done(request, pk, f"{count:,} more will be paid in a moment.")


@explains_refusals
@may_repeat
def decide(request: HttpRequest, pk: int, person: int, name: str) -> HttpResponse:
    """Rejecting someone, or recording that they were dealt with in another way."""
    # A rejected person's place is bought again.
    recruitment = recruitment_for(request, pk, for_work_done=name == "settle")
    actor = actor_of(request)
    row = get_object_or_404(recruitment.submissions, pk=person)
    categories = recruitment.recruiter.rejection_categories if name == "reject" else {}
    form = ReasonForm(posted(request), categories, review.likeliest_category(row))
    if name not in ("reject", "settle"):
        raise Http404
    if form.is_valid():
        reason = form.cleaned_data["reason"]
        with refusals_on(form):
            if name == "reject":
                review.reject(
                    recruitment=recruitment, person=person, actor=actor, **form.cleaned_data
                )
            else:
                review.settle_outside(
                    recruitment=recruitment, person=person, note=reason, actor=actor
                )
            return done(request, pk, f"The decision about {row} is in the ledger.")
    context = {
        "study": recruitment.study,
        "recruiter": recruitment.recruiter,
        "form": form,
        "name": name,
    }
    shortest = recruitment.recruiter.shortest_rejection
    return page(request, "recruiting/decide", f"{name.title()} {row}", shortest=shortest, **context)


@explains_refusals
@may_repeat
def bonus(request: HttpRequest, pk: int) -> HttpResponse:
    """The first POST shows the total. Only one that carries that total back pays."""
    recruitment, quote = recruitment_for(request, pk), None
    form = BonusForm(posted(request))
    chosen = numbers(request.GET.getlist("person"))
    if form.is_valid():
        with refusals_on(form):
            amount, reason = parse_amount(form.cleaned_data["amount"]), form.cleaned_data["reason"]
            try:
                quote = bonuses.quote_bonus(
                    recruitment, chosen=chosen, amount=amount, reason=reason
                )
            except AlreadyDone as repeat:
                if "confirmed" in request.POST:
                    raise
                raise Refused(str(repeat)) from None  # Not a second click: they want a new one.
            if request.POST.get("confirmed") == str(quote.total):
                actor = actor_of(request)
                bonuses.give_bonus(
                    recruitment=recruitment,
                    people=quote.people,
                    amount=amount,
                    reason=reason,
                    actor=actor,
                )
                return done(request, pk, f"{len(quote.people):,} will get the bonus in a moment.")
    context = {"recruitment": recruitment, "form": form, "quote": quote, "chosen": len(chosen)}
    return page(request, "recruiting/bonus", "Pay a bonus", study=recruitment.study, **context)


@action
@may_repeat
def top_up(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment, total = recruitment_for(request, pk), parse_amount(request.POST.get("total", ""))
    count = bonuses.top_up(recruitment=recruitment, confirmed=total, actor=actor_of(request))
    return done(request, pk, f"{count:,} will get the top-up in a moment.")


@action
@may_repeat
def resolve(request: HttpRequest, pk: int, action_id: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk, for_work_done=True)
    decision = request.POST.get("decision", "")
    reconciliation.resolve(
        recruitment=recruitment, action_id=action_id, decision=decision, actor=actor_of(request)
    )
    return done(request, pk, "Your decision is in the ledger.")


@action
def budget(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk)
    set_budget(
        recruitment=recruitment,
        budget=parse_amount(request.POST.get("budget", "")),
        actor=actor_of(request),
    )
    return done(request, pk, f"The budget is {recruitment.money(recruitment.budget)}.")


@action
def rule(request: HttpRequest, pk: int) -> HttpResponse:
    set_approval_rule(
        recruitment=recruitment_for(request, pk),
        rule=request.POST.get("rule", ""),
        actor=actor_of(request),
    )
    return done(request, pk, "The rule is saved.")


@action
def check(request: HttpRequest, pk: int) -> HttpResponse:
    reconciliation.request_check(
        recruitment=recruitment_for(request, pk, for_work_done=True), actor=actor_of(request)
    )
    return done(request, pk, "The ledger is being compared. Any difference will be listed here.")


@action
def open_again(request: HttpRequest, pk: int) -> HttpResponse:
    reopen(recruitment=recruitment_for(request, pk), actor=actor_of(request))
    return done(request, pk, "The study will be reopened in a moment.")


@explains_refusals
def ledger(request: HttpRequest, pk: int) -> HttpResponse:
    recruitment = recruitment_for(request, pk)
    records = paged(request, ledger_actions(recruitment).reverse(), size=100)
    context = {"study": recruitment.study, "recruitment": recruitment, "records": records}
    return page(request, "recruiting/ledger", f"Ledger of {recruitment.study}", **context)


@explains_refusals
def ledger_file(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    recruitment = recruitment_for(request, pk)
    rows = ledger_csv(recruitment, with_ids=sees_ids(request, recruitment.study.project))
    return logged_download(request, recruitment.study, rows, f"ledger-{pk}.csv", "text/csv")


routes = [
    route("studies/<int:pk>/payments/", payments, "study-payments"),
    route("studies/<int:pk>/payments/approve/", approve, "study-approve"),
    route("studies/<int:pk>/payments/bonus/", bonus, "study-bonus"),
    route("studies/<int:pk>/payments/top-up/", top_up, "study-top-up"),
    route("studies/<int:pk>/payments/budget/", budget, "study-budget"),
    route("studies/<int:pk>/payments/rule/", rule, "study-approval-rule"),
    route("studies/<int:pk>/payments/check/", check, "study-check-ledger"),
    route("studies/<int:pk>/payments/reopen/", open_again, "study-reopen"),
    route("studies/<int:pk>/payments/<int:person>/<slug:name>/", decide, "study-decide"),
    route("studies/<int:pk>/ledger/", ledger, "study-ledger"),
    route("studies/<int:pk>/ledger/<int:action_id>/", resolve, "study-resolve"),
    route("studies/<int:pk>/ledger.csv", ledger_file, "study-ledger-file"),
]
