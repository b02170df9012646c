import pytest
from django.core.management import call_command

from evaluation.collection.quality import exclude
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.checklist import launch_checklist
from evaluation.recruiting.launching import go_past_pilot, launch_by_link, launch_paid, set_budget
from evaluation.recruiting.listing import reopen
from evaluation.recruiting.periodic_sync import sync_recruitment
from evaluation.studies.drafts import change_study, copy_study
from evaluation.studies.launch import close_study, pause_study, resume_study
from evaluation.studies.recruiting_settings import (
    export_recruiting,
    parse_recruiting,
    set_recruiting,
)
from hits.simulators.server import Fault
from tests.recruiting.market import only_mturk, only_prolific


def test_the_checklist_adds_fees_and_spends_nothing(market):
    checklist = launch_checklist(market.draft({"raters": 10}))
    sync_recruitment(market.recruitment.pk)
    assert (checklist.total, checklist.budget) == (20 * market.cost, 22 * market.cost)
    assert "$18.00 an hour" in {check.name: check.text for check in checklist.checks}["Pay"]
    assert not checklist.blockers
    assert market.simulator.places() == 0


@only_prolific
@pytest.mark.parametrize(
    ("recruiting", "message"),
    [
        ({"reward": "0.66"}, r"requires \$8.00, so pay at least \$0.67"),
        ({"budget": "3.99"}, r"Raise it to at least \$4.00"),
        ({"currency": "GBP"}, "The account is in USD"),
        ({"countries": ["Atlantis"]}, "no choice 'Atlantis'"),
    ],
)
def test_settings_that_cannot_work_are_refused(market, recruiting, message):
    with pytest.raises(Refused, match=message):
        market.launch(**recruiting)
    assert Study.objects.get().is_draft


@only_prolific
def test_a_launch_needs_funds_an_address_and_credentials(market, settings, monkeypatch):
    study = market.draft()
    market.simulator.funds, settings.PUBLIC_URL = 399, "http://study.example.org"
    address, funds = launch_checklist(study).blockers
    assert "STUDYPLATFORM_PUBLIC_URL" in address and "Add $0.01" in funds
    monkeypatch.delenv("PROLIFIC_API_TOKEN")
    assert "Set PROLIFIC_API_TOKEN" in launch_checklist(study).blockers[1]


@only_mturk
def test_amazons_endpoint_is_said_to_be_closed(market, monkeypatch):
    # Without credentials no client is made, so nothing is contacted.
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "Amazon closed Mechanical Turk" in launch_checklist(market.draft()).checks[0].text


@only_prolific
def test_only_what_was_shown_can_be_confirmed(market):
    study = market.draft(budget="9")
    shown = launch_checklist(study)
    with pytest.raises(Refused, match="needs confirming"):
        launch_by_link(study=study)
    with pytest.raises(Refused, match=r"the budget is \$9.00"):
        launch_paid(study=study, budget=800)
    study = change_study(study=study, raters=2)
    with pytest.raises(Refused, match="changed while you were looking"):
        launch_paid(study=study, budget=900, version=shown.version)
    assert Study.objects.get().is_draft


@pytest.mark.parametrize("fault", [Fault.ERROR_BEFORE, Fault.HANG_UP_AFTER])
def test_a_double_click_and_a_lost_reply_publish_once(market, fault):
    market.launch({"raters": 6}, publish=False)
    launch_paid(study=market.study, budget=market.recruitment.budget)
    for request in ("POST /api/v1/studies/ ", "/transition/", "CreateHITWithHITType"):
        market.simulator.fail_next(request, fault)
    market.sync(times=4)
    assert market.simulator.injected[fault]
    assert market.simulator.places() == 12
    assert not market.alerts()


@only_prolific
def test_a_block_is_held_for_as_long_as_the_recruiter_allows(market):
    market.launch(minutes=25, reward="5")
    (listed,) = market.simulator.studies.values()
    assert market.study.design.lease_minutes == listed["maximum_allowed_time"] == 62


def test_a_pilot_buys_five_places_and_the_rest_wait_for_a_decision(market):
    market.launch({"raters": 4}, pilot=True)
    for _ in range(5):
        market.complete()
    market.sync(times=2)
    assert (market.simulator.places(), market.arrive()) == (5, None)
    for _ in range(2):
        go_past_pilot(recruitment=market.recruitment)
    assert market.sync().simulator.places() == 8
    assert market.complete().accepted


def test_the_listing_follows_the_study_and_closing_releases_its_places(market):
    market.launch().complete()
    pause_study(study=market.study)
    assert not market.sync().arrive()
    resume_study(study=market.study)
    market.sync().arrive().leave()
    assert money_summary(market.study).reserved.cents == market.cost
    close_study(study=market.study)
    assert not market.sync(times=2).arrive()
    assert money_summary(market.study).reserved.cents == 0
    assert market.recruitment.due_at is None


def test_closing_before_the_worker_runs_publishes_nothing(market):
    close_study(study=market.launch(publish=False).study)
    assert market.sync().simulator.places() == 0
    assert market.recruitment.due_at is None


@only_prolific
def test_a_listing_paused_at_the_recruiter_is_reopened_only_when_asked(market):
    (listed,) = market.launch().simulator.studies.values()
    listed["status"] = "PAUSED"
    assert [alert.kind for alert in market.sync(times=2).alerts()] == ["shut"]
    reopen(recruitment=market.recruitment)
    assert market.sync().arrive()


def test_an_excluded_person_is_paid_and_replaced_within_the_budget_only(market):
    market.launch(budget=f"{2 * market.cost / 100:.2f}")
    people = [market.complete(), market.complete()]
    exclude(participation=people[0].row.participation, reason="Careless")
    market.sync(times=2)
    assert (len(market.paid()), market.simulator.places()) == (2, 2)
    assert [alert.kind for alert in market.alerts()] == ["budget"]
    with pytest.raises(Refused, match="cannot be lower"):
        set_budget(recruitment=market.recruitment, budget=2 * market.cost - 1)
    set_budget(recruitment=market.recruitment, budget=10 * market.cost)
    replacement = market.sync(times=2).complete()
    assert replacement.row.participation.block == people[0].row.participation.block
    assert (len(market.sync().paid()), market.simulator.places()) == (3, 3)


@only_prolific
def test_a_copy_keeps_the_plan_and_can_keep_the_first_studys_people_out(market):
    first = market.launch(countries=["US"]).study
    with pytest.raises(Refused, match="fixed"):
        set_recruiting(first, {})
    copy = change_study(study=copy_study(study=first, name="Again"), keep_out=[first.pk])
    assert export_recruiting(copy) == export_recruiting(first)
    assert launch_checklist(copy).offer.audience.not_in_studies == (market.recruitment.listing,)


def test_credentials_reach_no_table_page_export_or_log(market, admin_client, caplog, capsys):
    market.launch().complete()
    market.simulator.fail_next("", Fault.ERROR_AFTER)
    market.sync(times=2)
    call_command("dumpdata", "evaluation")
    seen = capsys.readouterr().out + caplog.text
    for page in ("", "payments/", "ledger/", "ledger.csv"):
        response = admin_client.get(f"{market.study.get_absolute_url()}{page}")
        assert response.status_code == 200
        seen += response.getvalue().decode()
    assert market.recruitment.listing in seen
    environment = market.simulator.environment()
    secrets = [value for name, value in environment.items() if "TOKEN" in name or "KEY" in name]
    assert secrets and not any(secret in seen for secret in secrets)


@pytest.mark.parametrize(
    ("recruiting", "message"),
    [
        ({"recruiter": "prolifc"}, "Choose from prolific, mturk, link"),
        ({"recruiter": "prolific"}, "Give the reward"),
        ({"recruiter": "prolific", "reward": "1,50", "minutes": 5}, "not an amount"),
        ({"recruiter": "prolific", "reward": 1.505, "minutes": 5}, "not an amount"),
        ({"recruiter": "mturk", "reward": 1, "minutes": 5, "currency": "GBP"}, "not pay in GBP"),
        ({"reward": "1"}, "reward does not apply"),
        ({"completion_url": "javascript:alert(1)"}, "must start with https"),
        ({"token": "abc"}, "no setting called token"),
    ],
)
def test_a_bad_setting_gets_one_plain_message(recruiting, message):
    with pytest.raises(Refused, match=message):
        parse_recruiting(recruiting)
