"""Who may spend the installation's account, who sees ids, and what erasure leaves."""

import hashlib
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from evaluation.collection import quality
from evaluation.core.projects import set_retention
from evaluation.errors import Refused
from evaluation.models import Membership, Participation, Study
from evaluation.models.recruiting import Submission
from evaluation.recruiting import review
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.connection import connect
from evaluation.studies.launch import close_study
from evaluation.workflows.privacy import erase_participant, forget_expired_ids
from hits.simulators.server import Fault
from tests.recruiting.market import PAYING, only_prolific
from tests.recruiting.test_pages import press
from tests.recruiting.test_payments import REASON, bonus
from tests.support.samples import soup


@pytest.fixture
def join(market, client, django_user_model):
    def sign_in(role, **rights):
        user = django_user_model.objects.create_user(role, is_staff=True)
        market.study.project.memberships.create(user=user, role=role, **rights)
        client.force_login(user)
        return client

    return sign_in


def traces(*people):
    """What the submissions' table holds that anyone with the recruiter's list could match."""
    stored = str(list(Submission.objects.values()))
    pairs = [f"{each.place.submission} {each.place.person}" for each in people]
    known = [each.place.submission for each in people]
    known += [hashlib.sha256(pair.encode()).hexdigest() for pair in pairs]
    return [each for each in known if each in stored]


def erase(person):
    erase_participant(participant=Participation.objects.get(submission=person.row).participant)


@only_prolific
def test_erasing_a_counted_rater_buys_a_place_only_for_someone_who_may_spend(market, join):
    person = market.launch().complete()
    market.sync()
    address = reverse("person-erase", args=[person.row.participation_id])
    editor = join("editor")
    assert editor.post(address).status_code == 403
    assert market.sync(times=2).simulator.places() == 2
    close_study(study=market.study)
    editor.post(address)
    assert Participation.objects.get().state == "erased"


@only_prolific
def test_an_unconfirmed_right_pays_for_finished_work_and_nothing_else(market, join, admin_client):
    person, pk = market.launch(approve="by_hand").complete(), market.study.pk
    market.sync()
    owner = join("owner", can_spend=True, spending_unconfirmed=True)
    for name in ("launch", "past-pilot", "bonus", "top-up", "budget", "reopen", "resume"):
        assert owner.post(reverse(f"study-{name}", args=[pk]), {"budget": "9"}).status_code == 403
    owner.post(reverse("study-approve", args=[pk]), {"finished": "yes"})
    assert market.sync().paid() == [(person.place.person, 150)]

    project = market.study.project.get_absolute_url()
    assert soup(admin_client.get(reverse("home"))).select_one(f".warning [href='{project}']")
    press(admin_client, admin_client.get(project), "Allow spending")
    assert not Membership.objects.get().spending_unconfirmed
    owner.post(reverse("study-budget", args=[pk]), {"budget": "9"})
    assert market.recruitment.budget == 900


def test_erasure_leaves_no_trace_and_later_readings_add_none(market):
    person = market.launch().complete()
    market.sync()
    erase(person)
    market.sync(times=2)
    assert not traces(person)
    assert (Submission.objects.count(), money_summary(market.study).paid.cents) == (1, 150)


@only_prolific
def test_a_fingerprint_that_an_earlier_erasure_left_is_replaced(market):
    person = market.launch().complete()
    market.sync().recruitment.submissions.update(external_id="")
    forget_expired_ids()
    market.sync()
    assert not traces(person)


@only_prolific
def test_erasure_reaches_a_study_that_the_person_declined(market):
    declined = market.launch().arrive(7).leave()
    market.sync()
    finished = market.launch().complete(7)
    market.sync()
    erase(finished)
    assert not traces(declined, finished)


@only_prolific
def test_someone_who_never_started_is_erased_by_their_id_or_by_retention(market, admin_client):
    asking, other = market.launch().arrive().leave(), market.arrive().leave()
    market.sync()
    people = reverse("study-people", args=[market.study.pk])
    press(admin_client, admin_client.get(people, {"find": asking.place.person}), "Erase")
    market.sync()
    assert not traces(asking)

    set_retention(project=market.study.project, days=30)
    close_study(study=market.study)
    forget_expired_ids()
    assert traces(other)
    Study.objects.update(closed_at=timezone.now() - timedelta(days=31))
    forget_expired_ids()
    market.sync()
    assert not traces(asking, other)


def test_erasure_waits_for_someone_in_mid_study(market):
    person = market.launch().arrive().start()
    with pytest.raises(Refused, match="still holds a place"):
        erase(person)
    person.finish().hand_in()
    assert market.sync().paid() == [(person.place.person, 150)]


@only_prolific
def test_a_submission_that_arrives_after_erasure_can_be_decided_and_is_forgotten_again(market):
    person = market.launch().arrive().start().leave(timed_out=True)
    market.sync()
    erase(person)
    market.simulator.submissions[person.place.submission]["status"] = "AWAITING REVIEW"
    (alert,) = market.sync().alerts()
    forget_expired_ids()
    review.approve(recruitment=market.recruitment, people=[alert.people[0].pk], actor="me")
    assert market.sync().paid() == [(person.place.person, 150)]
    forget_expired_ids()
    assert not traces(person)


@only_prolific
def test_a_viewer_sees_no_recruiters_id_on_any_page_about_money(market, join):
    good, bad = market.launch(approve="by_hand").complete(), market.complete()
    decision = {"recruitment": market.sync().recruitment, "actor": "me"}
    review.approve(people=[good.row.pk], **decision)
    review.reject(person=bad.row.pk, reason=f"Dear {bad.place.person}. {REASON}", **decision)
    market.sync().simulator.fail_next(PAYING["prolific"], Fault.ERROR_BEFORE)
    bonus(market, good)
    market.sync()
    quality.exclude(participation=good.row.participation, reason=f"See {good.place.submission}.")

    def seen_by(role):
        client, names = join(role), ("ledger", "ledger-file", "payments", "people", "listing")
        pages = [client.get(reverse(f"study-{name}", args=[market.study.pk])) for name in names]
        text = b"".join(page.getvalue() for page in pages).decode()
        ids = [good.place.submission, bad.place.submission, bad.place.person]
        return [each in text for each in ids]

    assert (seen_by("viewer"), seen_by("editor")) == ([False] * 3, [True] * 3)


@pytest.mark.parametrize("where", ["here", "on the recruiter's site"])
def test_a_rejected_rater_stops_counting_and_their_replacement_gets_a_place(market, where):
    bad, _ = market.launch(approve="by_hand").complete(), market.complete()
    market.sync()
    if where == "here":
        review.reject(recruitment=market.recruitment, person=bad.row.pk, reason=REASON, actor="me")
    else:
        connect(market.study, market.name).reject(bad.place.submission, REASON)
    market.sync(times=3)
    assert bad.row.participation.state == "excluded"
    with pytest.raises(Refused, match="rejected"):
        quality.include(participation=bad.row.participation)
    assert market.complete().row.participation.state == "completed"


@only_prolific
def test_only_those_who_may_spend_see_the_accounts_balance(market, join):
    address = reverse("study-launch", args=[market.draft().pk])
    assert "is available" in join("owner", can_spend=True).get(address).text
    for role in ("editor", "viewer"):
        text = join(role).get(address).text
        assert "is available" not in text and "Only those who may spend" in text
