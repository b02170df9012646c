"""Behaviour that the recruiters' specifications call for.

Each case runs in this process. The last test runs them all again through one real worker.
"""

import os
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from celery import Celery
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from evaluation.collection.quality import exclude
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.models.recruiting import Action
from evaluation.recruiting import bonuses, review
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.launching import go_past_pilot
from evaluation.recruiting.listing import reopen
from evaluation.studies.launch import close_study, pause_study
from hits.catalog import RECRUITERS
from hits.simulators.server import Fault
from tests.recruiting.market import Market
from tests.support.installation import Installation
from tests.support.programs import eventually
from tests.support.samples import soup

REASON = "Every answer was given in well under a second, too fast to have read it. " * 2
CASES = []


def case(*recruiters):
    def register(test):
        CASES.extend((recruiter, test) for recruiter in recruiters)
        return pytest.mark.parametrize("market", recruiters, indirect=True)(test)

    return register


def listed(market):
    (study,) = market.simulator.studies.values()
    return study


def amounts_paid(market, person):
    return [amount for who, amount in market.paid() if who == person.place.person]


def fill_and_exclude_one(market):
    market.launch(approve="by_hand", budget="10")
    first, _ = market.complete(), market.complete()
    assert listed(market.sync())["status"] == "AWAITING REVIEW"
    exclude(participation=first.row.participation, reason="Careless")


@case("prolific")
def test_a_study_that_awaits_review_is_started_for_a_replacement(market):
    fill_and_exclude_one(market)
    assert listed(market.sync())["status"] == "ACTIVE"
    assert market.complete().accepted and market.simulator.places() == 3


@case("prolific")
def test_a_start_that_fails_after_places_were_bought_is_sent_again(market):
    fill_and_exclude_one(market)
    market.simulator.fail_next("/transition/", Fault.ERROR_BEFORE)
    assert listed(market.sync().wait(minutes=1).sync(times=2))["status"] == "ACTIVE"
    bought = market.recruitment.actions.get(kind="add_places")
    assert (bought.state, market.simulator.places()) == ("confirmed", 3)


@case("prolific")
def test_a_pilot_that_awaits_review_goes_on_to_the_rest(market):
    market.launch({"raters": 3}, pilot=True, approve="by_hand")
    for _ in range(5):
        market.complete()
    go_past_pilot(recruitment=market.sync().recruitment)
    assert market.sync().arrive()


@case("prolific")
def test_a_rejection_names_its_category_and_its_place_is_filled_again(market):
    market.launch(approve="by_hand")
    hasty, careless = market.complete(page_ms=100), market.complete()
    decision = {"recruitment": market.sync().recruitment, "reason": REASON, "actor": "me"}
    review.reject(person=hasty.row.pk, **decision)
    sent = market.sync(times=2).simulator.submissions
    assert sent[hasty.place.submission]["rejection_category"] == "TOO_QUICKLY"
    # Prolific pauses a filled study when one of its submissions is rejected.
    assert market.complete().accepted and market.simulator.places() == 2
    review.reject(person=careless.row.pk, category="failed_instructions", **decision)
    market.sync()
    assert sent[careless.place.submission]["rejection_category"] == "FAILED_INSTRUCTIONS"


@case("prolific")
def test_reopening_is_confirmed_only_when_prolific_is_recruiting(market):
    study = listed(market.launch())
    for status, outcome in [("AWAITING REVIEW", "confirmed"), ("COMPLETED", "failed")]:
        study["status"] = status
        reopen(recruitment=market.sync().recruitment)
        action = market.sync().recruitment.actions.last()
        assert (action.kind, action.state) == ("resume", outcome)
        assert (study["status"] == "ACTIVE") == (outcome == "confirmed")
    assert "adding a place" in market.alerts()[0].advice


@case("prolific", "mturk")
def test_a_pause_admits_whoever_had_reserved_a_place(market):
    reserved = market.launch().arrive()
    if market.name == "prolific":
        market.simulator.submissions[reserved.place.submission]["status"] = "RESERVED"
    pause_study(study=market.study)
    assert not market.sync().arrive()
    reserved.start().finish().hand_in()
    assert amounts_paid(market.sync(), reserved) == [150]


@case("prolific")
def test_prolific_gets_the_content_warning_and_a_description_in_paragraphs(market):
    market.launch({"content_warning": "Insults."}, description="Judge a < b.\r\n\r\nThat's all.")
    assert listed(market)["description"] == "<p>Judge a &lt; b.</p><p>That's all.</p>"
    assert listed(market)["content_warnings"] == ["sensitive"]
    assert listed(market)["content_warning_details"] == "Insults."


@case("mturk")
def test_mturk_gets_the_content_warning_and_asks_for_adults(market):
    market.launch({"content_warning": "Nudity."}, description="Judge.", explicit=True)
    (kind,) = market.simulator.types.values()
    assert kind["Description"] == "Content warning: Nudity.\n\nJudge."
    assert kind["QualificationRequirements"][0]["QualificationTypeId"] == "00000000000000000060"


@case("prolific", "mturk")
def test_no_call_is_made_before_retry_after_allows(market):
    simulator = market.launch().simulator
    for person, seconds in enumerate([1, 600]):
        market.complete()
        simulator.retry_after = seconds
        simulator.fail_next("", Fault.THROTTLE)
        # A short wait is sat out, and a long one ends the round.
        assert len(market.sync(times=1 + person).paid()) == 1
        assert simulator.too_early == 0
    assert len(market.wait(seconds=600).sync().paid()) == 2


@case("prolific")
def test_a_submission_on_the_second_page_is_paid(market):
    market.launch()
    for _ in range(100):
        market.arrive().leave()
    last = market.complete()
    assert amounts_paid(market.sync(), last) == [150]


@case("prolific")
def test_a_late_finisher_who_then_submits_is_paid_by_prolific_alone(market):
    late = market.launch(budget="10").arrive().start().leave(timed_out=True).finish()
    waiting = market.sync(times=2).alerts()
    assert late.hand_in().accepted
    # Prolific approves whatever is left for 21 days.
    assert amounts_paid(market.sync(times=2).wait(days=22).sync(), late) == [150]
    assert money_summary(market.study).spent.cents == market.simulator.spent == 200
    assert [alert.people for alert in waiting] == [[late.row]] and not market.alerts()


@case("prolific")
def test_a_late_finisher_who_never_submits_is_paid_a_day_after_the_end(market):
    late = market.launch(budget="10").arrive().start().leave(timed_out=True).finish()
    close_study(study=market.study)
    assert not market.sync(times=2).paid()
    assert amounts_paid(market.wait(hours=25).sync(), late) == [150]


@case("mturk")
def test_an_emoji_is_refused_before_the_study_is_frozen_or_a_reason_sent(market):
    with pytest.raises(Refused, match=r"The title .* Remove 🚀"):
        market.launch(title="Judge 東京 🚀")
    assert Study.objects.get(pk=market.study.pk).is_draft
    person = market.launch(title="Judge 東京").complete()
    thanks = {"people": [person.row.pk], "amount": 5, "reason": "Thanks 🙏", "actor": "me"}
    with pytest.raises(Refused, match="Remove 🙏"):
        bonuses.give_bonus(recruitment=market.sync().recruitment, **thanks)


@case("mturk")
def test_another_service_gets_its_workers_back(market):
    market.simulator.site = "https://workers.example.org"
    visitor = market.launch().arrive()
    assert market.client.get(visitor.entry).status_code == 400
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MTURK_SUBMIT_URL", "https://workers.example.org/")
        assert visitor.start().finish().hand_in().accepted
    assert amounts_paid(market.sync(), visitor) == [150]


@pytest.mark.parametrize("market", ["prolific"], indirect=True)
def test_the_rejection_page_suggests_a_category_and_sends_the_chosen_one(market, admin_client):
    hasty = market.launch(approve="by_hand").complete(page_ms=100)
    address = reverse("study-decide", args=[market.sync().study.pk, hasty.row.pk, "reject"])
    assert soup(admin_client.get(address)).select_one("[selected]")["value"] == "too_quickly"
    admin_client.post(address, {"reason": REASON, "category": "low_effort"})
    assert Action.objects.get(kind="reject").category == "low_effort"


class MarketWithWorker(Market):
    broker: Celery

    def sync(self, times=1):
        for _ in range(times):
            (before := self.recruitment).wake()
            self.broker.send_task("evaluation.tasks.tend_recruitment", [before.pk], queue="default")
            # An earlier message may be under way, and then does this round's work.
            if before.lease or before.lease_until <= timezone.now():
                eventually(lambda: self.recruitment.tended_at != before.tended_at)
        return self


@pytest.mark.redis
@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_every_case_through_a_real_worker(client, settings, monkeypatch, redis_url, tmp_path):
    settings.PUBLIC_URL = "https://study.example.org"
    database = urlsplit(os.environ["DATABASE_URL"])._replace(
        path=f"/{connection.settings_dict['NAME']}"
    )
    with ExitStack() as stack:
        simulators = {
            name: stack.enter_context(RECRUITERS[name].simulator()) for name in RECRUITERS
        }
        for simulator in simulators.values():
            for name, value in simulator.environment().items():
                monkeypatch.setenv(name, value)
        installation = Installation(tmp_path, database.geturl())
        stack.callback(installation.stop)
        installation.start("worker", CELERY_BROKER_URL=redis_url)
        broker = stack.enter_context(Celery(broker=redis_url, set_as_current=False))
        for seed, (recruiter, test) in enumerate(CASES):
            simulators[recruiter].__init__(seed=seed)  # An empty account, at the same address.
            market = MarketWithWorker(recruiter, simulators[recruiter], client)
            market.broker, market.people = broker, 1000 * seed
            test(market)
