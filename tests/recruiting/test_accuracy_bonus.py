import csv
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from evaluation.design.bonus import AccuracyBonus
from evaluation.errors import Refused
from evaluation.recruiting.accounts import committed, money_summary, unreserved
from evaluation.recruiting.bonuses import give_bonus
from evaluation.recruiting.checklist import launch_checklist
from evaluation.recruiting.launching import set_budget
from evaluation.recruiting.review import approve
from evaluation.studies.checks import launch_warnings
from evaluation.studies.launch import close_study
from evaluation.workflows.privacy import erase_participant, people_lines, personal_data
from hits.simulators.server import Fault
from tests.recruiting.market import PAYING, only_mturk, only_prolific
from tests.support.samples import Person, make_study

BONUS = {"per_right_answer": "0.10", "tiers": [{"percent": 100, "amount": "0.50"}]}
DESIGN = {"bonus": BONUS, "raters": 2}


def test_only_the_highest_tier_is_added():
    tiers = [{"percent": 95, "amount": 1}, {"percent": 90, "amount": "0.50"}]
    bonus = AccuracyBonus(per_right_answer=0.05, tiers=tiers)
    assert [bonus.earned(right, 20) for right in (0, 17, 18, 19)] == [0, 85, 140, 195]


def test_it_is_told_reserved_and_paid_once(market):
    market.launch(DESIGN)
    room = unreserved(market.recruitment)
    assert market.recruitment.budget - room >= 4 * (market.cost + 70)

    perfect = market.arrive()
    assert "$0.10 for each right answer" in market.client.get(perfect.entry).text
    assert "100% of your answers" in perfect.consent().text
    perfect.finish(fits="yes").hand_in()
    assert "$0.70" in perfect.text
    market.arrive().start().answer(fits="no").finish(fits="yes").hand_in()
    market.complete(fits="no")
    market.sync()
    with pytest.raises(Refused, match="still owed"):
        erase_participant(participant=perfect.row.participation.participant)
    market.simulator.fail_next(PAYING[market.name], Fault.HANG_UP_AFTER)
    market.sync(times=2).wait(hours=1).sync(times=2)

    assert sorted(amount for _, amount in market.paid()) == [10, 70, 150, 150, 150]
    assert unreserved(market.recruitment) > room
    close_study(study=market.study)
    market.sync().wait(days=2).sync(times=2)
    assert len(market.paid()) == 5 and money_summary(market.study).reserved.cents == 0


@only_prolific
def test_nothing_else_can_spend_what_is_reserved(market):
    checklist = launch_checklist(market.draft(DESIGN))
    assert launch_checklist(market.draft(DESIGN, budget="8.00")).blockers
    assert (
        "GBP" in launch_checklist(market.draft({"bonus": BONUS | {"currency": "GBP"}})).blockers[0]
    )
    person = market.launch(DESIGN, budget=f"{checklist.total / 100:.2f}").complete(fits="yes")
    market.sync(times=3)
    with pytest.raises(Refused, match="Raise it"):
        give_bonus(recruitment=market.recruitment, people=[person.row.pk], amount=5, reason="Kind")
    assert sorted(amount for _, amount in market.paid()) == [70, 150]


def test_by_link_the_researcher_is_told_to_pay_it(db, client):
    study = make_study(bonus=BONUS, practice=1, checks=1)
    assert "pay it yourself" in launch_warnings(study)[0]
    Person(client, study).start().finish(fits="yes")
    assert [row["bonus"] for row in csv.DictReader(people_lines(study))] == ["0.80"]
    with pytest.raises(Refused, match="no right answers"):
        make_study(task="preference", bonus=BONUS)


@only_prolific
def test_it_stays_reserved_for_someone_who_is_approved_before_they_finish(market):
    person = market.launch(DESIGN).arrive().start()
    market.simulator.submit(person.place, "https://app.prolific.com/submissions/complete", {})
    approve(recruitment=market.sync().recruitment, people=[person.row.pk])
    set_budget(recruitment=market.sync(times=2).recruitment, budget=committed(market.recruitment))
    person.finish(fits="yes")
    assert [amount for _, amount in market.sync(times=2).paid()] == [150, 70]
    assert unreserved(market.recruitment) >= 0


@only_mturk
def test_someone_whom_the_recruiter_cannot_pay_is_listed_with_their_bonus(market):
    market.launch(DESIGN).arrive().start().finish(fits="yes")
    (alert,) = market.wait(hours=1).sync().alerts()
    assert "$1.50, and a bonus of $0.70" in alert.advice


@only_prolific
def test_a_persons_data_holds_their_bonus_and_erasure_removes_their_score(market):
    person = market.launch(DESIGN).complete(fits="yes")
    market.sync(times=3)
    participation = person.row.participation
    (sitting,) = personal_data(participation.participant)["studies"]
    assert (sitting["bonus"], sitting["submission"]) == ("0.70", person.place.submission)
    assert [line["amount"] for line in sitting["ledger"]] == ["1.50", "0.70"]

    room = unreserved(market.recruitment)
    erase_participant(participant=participation.participant)
    assert "0.70" not in "".join(people_lines(market.study))
    assert unreserved(market.recruitment) == room


@pytest.mark.parametrize("foil_share", [0, 0.5])
def test_a_bonus_for_always_saying_yes_gets_a_warning(db, foil_share):
    warnings = launch_warnings(make_study(bonus=BONUS, foil_share=foil_share, launch=False))
    assert ("always answering Yes" in " ".join(warnings)) == (not foil_share)


@only_prolific
def test_the_command_warns_of_a_promise_without_a_rule_before_anything_is_spent(market):
    study = market.draft({"wording": {"instructions": "Read on. Good work earns a bonus."}})
    output = StringIO()
    with pytest.raises(CommandError, match="nothing is spent"):
        call_command("study", "launch", str(study.pk), stdout=output)
    assert "told “Good work earns a bonus.” The study has no bonus rule" in output.getvalue()
