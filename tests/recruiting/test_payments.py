import csv
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest
from django.db import IntegrityError
from django.db.models import F

from benchmarks.payment_faults import FAILURES
from benchmarks.payment_faults_study import Killed, run_study
from evaluation.errors import Refused
from evaluation.models import Participation
from evaluation.models.recruiting import Action
from evaluation.recruiting import bonuses, reconciliation, review, sending
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.connection import connect
from evaluation.recruiting.launching import set_budget
from evaluation.recruiting.ledger import ledger_csv
from evaluation.studies.launch import close_study
from evaluation.workflows.privacy import erase_participant
from hits.simulators.server import Fault
from tests.recruiting.market import APPROVING, PAYING, only_mturk, only_prolific

REASON = "Every answer was given in well under a second, too fast to have read it. " * 2


def bonus(market, person, amount=30, reason="Thanks"):
    people = [person.row.pk]
    return bonuses.give_bonus(
        recruitment=market.recruitment, people=people, amount=amount, reason=reason, actor="me"
    )


def resolve(market, decision):
    (alert,) = market.alerts()
    reconciliation.resolve(
        recruitment=market.recruitment, action_id=alert.action.pk, decision=decision, actor="me"
    )


def amounts(market):
    return [amount for _, amount in market.paid()]


@pytest.fixture
def paid(market):
    person = market.launch().complete()
    market.sync()
    return person


def test_the_exported_ledger_matches_the_recruiters_records(market, paid):
    market.complete()
    assert [bonus(market, paid, reason=reason) for reason in ("=Thanks", " =thanks")] == [1, 0]
    market.sync(times=2).wait(hours=1).sync()
    rows = list(csv.DictReader("".join(ledger_csv(market.recruitment)).splitlines()))
    ours = [
        (row["submission"], Decimal(row["amount"]) * 100, Decimal(row["fees"]) * 100)
        for row in rows
        if row["state"] == "confirmed" and row["submission"]
    ]
    theirs = [(each.submission, each.amount, each.fees) for each in market.simulator.charges]
    assert sorted(ours) == sorted(theirs) and len(ours) == 3
    assert "'=Thanks" in [row["reason"] for row in rows]
    assert money_summary(market.study).spent.cents == market.simulator.spent
    assert not market.alerts()


def test_a_rule_leaves_flagged_work_to_a_person_who_needs_a_reason_to_reject(market):
    market.launch({"signs": False}, approve="unflagged")
    careful, hasty = market.complete(), market.complete(page_ms=100)
    assert market.sync().paid() == [(careful.place.person, 150)]
    assert [alert.people for alert in market.alerts()] == [[hasty.row]]
    decision = {"recruitment": market.recruitment, "actor": "me"}
    with pytest.raises(Refused, match="Give a reason"):
        review.reject(person=hasty.row.pk, reason=" ", **decision)
    with pytest.raises(Refused, match="awaiting review"):
        review.reject(person=careful.row.pk, reason=REASON, **decision)
    review.reject(person=hasty.row.pk, reason=REASON, **decision)
    assert review.approve(people=[hasty.row.pk], **decision) == 0
    assert len(market.sync(times=2).paid()) == 1
    # Prolific refills a rejected place itself. On MTurk, another is bought.
    places = {"prolific": 2, "mturk": 3}[market.name]
    assert (hasty.row.status, market.simulator.places()) == ("rejected", places)


@only_prolific
def test_someone_who_withdraws_is_paid_whatever_the_rule(market):
    person = market.launch(approve="by_hand").complete()
    Participation.objects.update(state="withdrawn")
    market.recruitment.submissions.update(status="submitted")
    with pytest.raises(Refused, match="promised"):
        review.reject(
            recruitment=market.recruitment, person=person.row.pk, reason=REASON, actor="me"
        )
    assert amounts(market.sync()) == [150]


@only_mturk
def test_a_refused_approval_shows_as_unpaid_until_it_is_retried(market):
    person = market.launch().complete()
    market.simulator.funds = 0
    (alert,) = market.sync(times=2).alerts()
    assert "insufficient funds" in alert.advice and "unpaid" in alert.advice
    assert (person.row.status, money_summary(market.study).owed_people) == ("submitted", 1)
    market.simulator.funds = 1000
    resolve(market, "retry")
    assert amounts(market.sync()) == [150] and not market.alerts()


@pytest.mark.parametrize("fault", [Fault.ERROR_BEFORE, Fault.HANG_UP_AFTER])
def test_an_approval_in_doubt_settles_itself(market, fault):
    market.launch().complete()
    market.simulator.fail_next(APPROVING[market.name], fault)
    assert "unknown" in market.sync().alerts()[0].title
    assert amounts(market.wait(minutes=1).sync()) == [150] and not market.alerts()


def test_a_bonus_whose_reply_is_lost_is_paid_once(market, paid):
    bonus(market, paid)
    market.simulator.fail_next(PAYING[market.name], Fault.HANG_UP_AFTER)
    assert "outcome unknown" in market.sync().alerts()[0].title
    assert amounts(market.sync(times=2).wait(days=2).sync()) == [150, 30]
    assert not market.alerts()


@only_prolific
def test_a_bonus_that_cannot_be_found_waits_for_a_person(market, paid):
    # The first is still missing from Prolific's record when the second is sent.
    bonus(market, paid, reason="First")
    market.sync().simulator.fail_next("/pay/", Fault.ERROR_BEFORE)
    bonus(market, paid, reason="Second"), bonus(market, paid, reason="Third")
    market.sync()
    with pytest.raises(Refused, match="15 minutes"):
        resolve(market, "unpaid")
    assert amounts(market.wait(hours=1).sync(times=2)) == [150, 30]
    assert "come to $0.60" in market.alerts()[0].advice
    resolve(market, "unpaid")
    assert amounts(market.sync(times=2)) == [150, 30, 30, 30]


@only_mturk
@pytest.mark.parametrize(("hours", "paid_in_all"), [(1, [150, 30]), (24, [150])])
def test_mturk_resends_a_bonus_only_while_its_token_guards_it(market, paid, hours, paid_in_all):
    bonus(market, paid)
    market.simulator.fail_next("SendBonus", Fault.ERROR_BEFORE)
    assert amounts(market.sync().wait(hours=hours).sync()) == paid_in_all
    assert bool(market.alerts()) == (hours == 24)


def test_a_worker_killed_after_paying_does_not_pay_again(market, paid):
    bonus(market, paid)
    with patch.object(sending, "_confirm", side_effect=Killed), suppress(Killed):
        market.sync()
    assert Action.objects.last().state == "sending"
    assert amounts(market.wait(minutes=4).sync(times=2)) == [150, 30]
    assert Action.objects.last().state == "confirmed"


@pytest.mark.parametrize("compared_first", [False, True])
def test_a_restored_ledger_does_not_repeat_a_bonus(market, paid, compared_first):
    bonus(market, paid)
    market.sync().wait(hours=1)
    Action.objects.last().delete()
    if compared_first:
        market.sync()
    else:
        market.recruitment.submissions.update(check_due=None)
    assert bonus(market, paid) == 1
    assert amounts(market.sync(times=2)) == [150, 30]
    resolve(market, "paid")
    assert bonus(market, paid) == 0
    assert amounts(market.sync()) == [150, 30] and not market.alerts()
    assert money_summary(market.study).spent.cents == market.simulator.spent


@only_prolific
def test_two_workers_holding_one_line_send_it_once(market, paid):
    bonus(market, paid)
    for copy in [Action.objects.last(), Action.objects.last()]:
        sending.send(market.recruitment, connect(market.study, "prolific"), copy)
    assert amounts(market) == [150, 30]
    with pytest.raises(IntegrityError):
        market.recruitment.actions.create(submission=paid.row, purpose=Action.APPROVAL)


def test_a_bonus_cannot_take_money_reserved_for_places(market, paid):
    with pytest.raises(Refused, match="Raise it to at least"):
        bonus(market, paid, amount=151)
    assert amounts(market.sync()) == [150]


@only_prolific
def test_a_late_finisher_is_paid_by_bonus_once_the_budget_allows(market):
    late = market.launch(budget="4").arrive().start().leave(timed_out=True)
    market.complete(), market.complete()
    assert not late.finish().hand_in().accepted
    assert [alert.kind for alert in market.sync().alerts()] == ["late"]
    set_budget(recruitment=market.recruitment, budget=600)
    assert market.sync(times=2).paid()[2:] == [(late.place.person, 150)]
    assert (late.row.participation.state, market.simulator.spent) == ("surplus", 600)
    assert not market.alerts()


@only_prolific
def test_finishing_after_everything_was_settled_starts_the_work_again(market):
    late = market.launch().arrive().start().leave(timed_out=True)
    close_study(study=market.study)
    assert market.sync(times=2).recruitment.due_at is None
    late.finish()
    assert market.recruitment.due_at


@only_mturk
def test_someone_who_never_submits_is_listed_until_dealt_with(market):
    person = market.launch().arrive().start().finish()
    Participation.objects.update(finished_at=F("finished_at") - timedelta(minutes=6))
    assert [each.kind for each in market.alerts()] == ["unsubmitted"]
    assert [each.kind for each in market.wait(hours=1).sync().alerts()] == ["unreachable"]
    review.settle_outside(
        recruitment=market.recruitment, person=person.row.pk, note="Cash", actor="me"
    )
    assert not market.alerts()
    assert person.hand_in().accepted
    assert "twice" in market.sync().alerts()[0].title
    resolve(market, "dismiss")
    assert not market.paid() and not market.alerts()


@only_prolific
def test_a_top_up_follows_the_median_and_is_never_paid_twice(market, paid):
    Participation.objects.update(started_at=F("finished_at") - timedelta(minutes=8))
    # $18 an hour for 8 minutes is $2.40.
    assert str(money_summary(market.study).hourly) == "$11.25"
    set_budget(recruitment=market.recruitment, budget=1000)
    for paid_in_all in ([150, 90], [150, 90, 60]):
        (alert,) = market.alerts()
        bonuses.top_up(recruitment=market.recruitment, confirmed=alert.cost, actor="me")
        with pytest.raises(Refused, match="No top-up is due"):
            bonuses.top_up(recruitment=market.recruitment, confirmed=alert.cost, actor="me")
        assert amounts(market.sync()) == paid_in_all
        Participation.objects.update(started_at=F("finished_at") - timedelta(minutes=10))


@only_prolific
def test_a_late_reward_paid_by_hand_is_not_paid_again_by_rule(market):
    late = market.launch(budget="4").arrive().start().leave(timed_out=True).finish()
    market.simulator.submissions[late.place.submission]["bonuses"].append((150, 0))
    reconciliation.request_check(recruitment=market.sync().recruitment)
    set_budget(recruitment=market.sync().recruitment, budget=1000)
    assert "may be paid already" in market.sync(times=2).alerts()[0].title
    resolve(market, "paid")
    assert not market.sync().paid() and not market.alerts()


@only_prolific
def test_erasure_waits_for_an_unfinished_submission_to_be_decided(market):
    person = market.launch().arrive().start()
    market.simulator.submissions[person.place.submission]["status"] = "AWAITING REVIEW"
    market.sync()
    with pytest.raises(Refused, match="awaiting review"):
        erase_participant(participant=person.row.participation.participant)


@only_prolific
def test_payments_made_or_lost_at_the_recruiter_come_to_light(market):
    person = market.launch(approve="by_hand").complete()
    elsewhere, row = connect(market.study, "prolific"), market.simulator.submissions
    elsewhere.approve(person.place.submission)
    row[person.place.submission]["bonuses"].append((45, 0))
    reconciliation.request_check(recruitment=market.sync().recruitment)
    assert money_summary(market.sync().study).paid.cents == 195
    row[person.place.submission]["bonuses"].clear()
    reconciliation.request_check(recruitment=market.recruitment)
    assert "$0.45 more in bonuses" in market.sync().alerts()[0].advice


def test_erasure_waits_for_pay_and_the_ids_do_not_come_back(market):
    person = market.launch().complete()
    participant = person.row.participation.participant
    with pytest.raises(Refused, match="still owed"):
        erase_participant(participant=participant)
    market.sync()
    erase_participant(participant=participant)
    stored = str(list(market.sync().recruitment.submissions.values()))
    assert person.place.submission not in stored + "".join(ledger_csv(market.recruitment))
    assert money_summary(market.study).paid.cents == 150


@pytest.mark.django_db(transaction=True)
def test_the_fault_benchmark_passes_and_can_fail():
    for seed in (0, 15):
        counts = run_study(seed)
        assert counts["payments"] and not any(counts[name] for name in FAILURES)
    assert any(run_study(seed, "idempotency")["double_payments"] for seed in range(10, 80, 2))
