"""What only Prolific offers: filters, messages, returns, demographics and the final cost."""

import re

import pytest
from django.core.management import CommandError
from django.urls import reverse

from evaluation.collection.quality import include
from evaluation.errors import AlreadyDone, Refused
from evaluation.models import Participation, Study
from evaluation.recruiting import messages
from evaluation.recruiting.accounts import money_summary
from evaluation.recruiting.checklist import launch_checklist
from evaluation.recruiting.demographics import request_demographics
from evaluation.reports.pack.people import People
from evaluation.studies.launch import close_study
from evaluation.studies.recruiting_settings import parse_recruiting, recruiting_of
from evaluation.workflows.privacy import personal_data
from hits.simulators.prolific import RESEARCHER
from hits.simulators.server import Charge, Fault
from tests.recruiting import test_rights_and_privacy as rights
from tests.recruiting.market import only_prolific
from tests.recruiting.test_pages import command, press
from tests.recruiting.test_payments import bonus

join = rights.join
WOMEN = {"filter_id": "sex", "selected_values": ["1"]}
PAY = {"reward": "1.50", "minutes": 5}


def published(market):
    [study] = market.simulator.studies.values()
    return study


def sent(market):
    return [each for each in market.simulator.messages if each["sender_id"] == RESEARCHER]


@only_prolific
def test_filters_devices_and_the_limit_reach_the_listing(market, tmp_path):
    pk = market.draft().pk
    flags = ["--filters", "Age=18..47", "sex = female", "--devices", "Desktop", "--simultaneous", 1]
    command("recruit", pk, *flags)
    command("export", pk, "--out", tmp_path)
    again = Study.objects.get(pk=command("create", tmp_path / "study.toml")["study"])
    assert recruiting_of(again) == recruiting_of(market.study)
    # Half of the 6,000 are in that range of ages, and half of those are women.
    assert launch_checklist(market.study).eligible == 1500
    assert command("filters", pk, "age")["filters"][0]["values"] == ["18..100"]
    command("launch", pk, "--confirm", "6")
    study = published(market.sync())
    ages = {"filter_id": "age", "selected_range": {"lower": 18, "upper": 47}}
    assert (study["filters"], study["device_compatibility"]) == ([ages, WOMEN], ["desktop"])
    first = market.arrive()
    assert market.arrive() is None
    first.leave()
    assert market.arrive()
    assert "age = 18..47; sex = female; a desktop device" in People(market.study, set()).audience


@only_prolific
def test_a_filter_set_is_fixed_at_launch_and_adds_to_the_other_filters(market):
    kept_out = {"filter_id": "previous_studies_blocklist", "selected_values": ["old1"]}
    versions = market.simulator.filter_sets["set1"] = [{"name": "W", "filters": [WOMEN, kept_out]}]
    market.launch(publish=False, filter_set="set1", not_in_studies=["old2"])
    versions.append({"name": "Anyone", "filters": []})
    both = kept_out | {"selected_values": ["old2", "old1"]}
    assert published(market.sync())["filters"] == [both, WOMEN]
    assert "the filter set “W”, version 1" in People(market.study, set()).audience


@only_prolific
def test_the_checklist_names_a_wrong_filter_and_warns_of_a_small_pool(market):
    cases = {
        "Did you mean age?": {"filters": "agee = 20..30"},
        "no choice 'Femal' for sex": {"filters": "sex = Femal"},
        "set twice": {"filters": "approval_rate = 90..", "min_approval_rate": 95},
        "no filter set gone": {"filter_set": "gone"},
    }
    ranges = ["30", "40..30", "10..30", "..", "20.5..30", "nan..", "20..30 | 40..50"]
    wrong = [("one range within 18..100", {"filters": f"age = {each}"}) for each in ranges]
    for words, settings in [*cases.items(), *wrong]:
        assert words in " ".join(launch_checklist(market.draft(**settings)).blockers), settings
    checks = launch_checklist(market.draft(filters={"age": "99.."})).checks
    [audience] = [each for each in checks if each.name == "Audience"]
    assert audience.verdict == "warning" and "Under 25" in audience.text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"filters": "age"}, "has no values"),
        ({"filters": "sex = Male\nsex = Female"}, "each filter once"),
        ({"filters": {"custom_allowlist": ["abc"]}}, "cannot be erased"),
        ({"filter_set": "a/b"}, "letters and digits"),
        ({"devices": ["watch"]}, "not one of desktop"),
        ({"recruiter": "mturk", "simultaneous": 3}, "does not apply"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(Refused, match=words):
        parse_recruiting({"recruiter": "prolific"} | PAY | settings)


@only_prolific
def test_the_form_keeps_filters_and_links_to_their_list(market, admin_client):
    address = reverse("study-recruiting", args=[market.draft().pk, "prolific"])
    typed = {"filters": "sex = Female | Male\r\nage = 30..", "devices": ["mobile", "tablet"]}
    page = press(admin_client, admin_client.get(address), "Save", **typed)
    assert "4,800 people are eligible" in page.text
    assert recruiting_of(market.study).devices == ["tablet", "mobile"]
    assert "age = 30..\nsex = Female | Male" in admin_client.get(address).text
    listed = admin_client.get(reverse("study-filters", args=[market.study.pk]), {"word": "SEX"})
    assert "Male | Female" in listed.text and "Canada" not in listed.text


@only_prolific
@pytest.mark.parametrize("fault", [Fault.ERROR_BEFORE, Fault.HANG_UP_AFTER])
def test_a_message_and_a_return_request_each_arrive_once_through_a_fault(market, fault):
    person = market.launch().arrive().start()
    row, text = person.row, "Is <b> & “this” clear?\nThanks."
    messages.send_message(recruitment=market.recruitment, people=[row.pk], text=text)
    messages.ask_to_return(recruitment=market.recruitment, person=row.pk, reason="Stuck.")
    market.simulator.fail_next("POST /api/v1/messages/", fault)
    market.simulator.fail_next("/request-return/", fault)
    market.sync()
    assert list(row.actions.values_list("state", flat=True)) == ["unknown"] * 2
    for each in market.simulator.messages:
        del each["data"]  # Prolific's description makes it optional.
    market.wait(minutes=1).sync()
    assert list(row.actions.values_list("state", flat=True)) == ["confirmed"] * 2
    assert [each["channel_id"] for each in sent(market)] == [person.place.person] * 2
    with pytest.raises(AlreadyDone):
        messages.send_message(recruitment=market.recruitment, people=[row.pk], text=text)
    assert person.row.status == "active"


@only_prolific
def test_whoever_returns_when_asked_is_excluded_and_not_owed(market, admin_client):
    asked, unasked = market.launch(approve="by_hand").complete(), market.complete()
    pk = market.sync().study.pk
    command("message", pk, asked.row, "--ask-to-return", "The checks were missed.")
    market.sync()
    assert admin_client.get(reverse("study-payments", args=[pk])).text.count("Reject…") == 2
    asked.leave(), unasked.leave()
    market.sync()
    assert [each.row.participation.state for each in (asked, unasked)] == ["excluded", "completed"]
    assert [alert.people for alert in market.alerts()] == [[unasked.row]]
    assert market.paid() == [] and market.simulator.places() == 2
    with pytest.raises(Refused, match="unpaid, so it cannot count"):
        include(participation=asked.row.participation)


@only_prolific
def test_a_finisher_is_owed_if_the_request_came_too_early_or_never_went_out(market):
    early, unsent = market.launch(approve="by_hand").arrive().start(), market.complete()
    messages.ask_to_return(recruitment=market.recruitment, person=early.row.pk, reason="Stuck?")
    market.sync()
    early.finish()
    messages.ask_to_return(recruitment=market.recruitment, person=unsent.row.pk, reason="Checks.")
    early.leave(), unsent.leave()
    market.sync(times=2)
    assert len(sent(market)) == 1
    assert [alert.people for alert in market.alerts()] == [[early.row], [unsent.row]]
    assert {each.row.participation.state for each in (early, unsent)} == {"completed"}


@only_prolific
def test_nobody_whom_the_rule_pays_is_asked_to_return(market):
    person = market.launch().complete()
    with pytest.raises(CommandError, match="paid by your rule"):
        command("message", market.study.pk, person.row, "--ask-to-return", "No reason.")


@only_prolific
def test_only_editors_read_messages_and_only_those_of_this_study(market, join):
    person, erased = market.launch().complete(), market.complete()
    listing, pk = market.sync().recruitment.listing, market.study.pk
    market.simulator.write(person.place.person, RESEARCHER, listing, "<i>Hello</i>")
    market.simulator.write(person.place.person, RESEARCHER, "another", "Elsewhere")
    market.simulator.write(erased.place.person, RESEARCHER, listing, "Forget me")
    rights.erase(erased)
    [message] = command("message", pk)["messages"]
    assert (message["person"], message["text"]) == (str(person.row), "<i>Hello</i>")
    address = reverse("study-messages", args=[pk])
    assert join("viewer").get(address).status_code == 403
    editor = join("editor")
    assert "&lt;i&gt;Hello" in editor.get(address).text
    assert editor.post(address, {"text": "Hi"}).status_code == 403
    assert command("message", pk, "--finished", "--text", "Thanks")["queued"] == 1
    market.sync()
    assert [each["channel_id"] for each in sent(market)] == [person.place.person]


@only_prolific
def test_demographics_are_pooled_in_the_pack_and_follow_erasure_and_consent(market, join):
    def fetched():
        request_demographics(recruitment=market.recruitment)
        market.sync()
        workers = set(Participation.objects.values_list("participant__pseudonym", flat=True))
        rows = People(market.study, workers).recruiter_demographics.rows
        return {(trait, answer): people.value for trait, answer, people, _ in rows}

    market.launch({"items": 4})
    # The simulator's odd numbers are women, and a person's age is 18 plus their number.
    people = [market.complete(number) for number in (1, 3, 5, 6)]
    table = fetched()
    assert table["Sex", "Female"] == 3 and table["Sex", "Rarer answers"] == 1
    assert table["Age", "Median 22, mean 21.8"] == 4
    assert not re.search("Student|Male", str(table))
    own = personal_data(people[3].row.participation.participant)["studies"][0]
    assert own["responses"]["recruiter"]["Sex"] == "Male"
    export = reverse("person-export", args=[people[3].row.participation_id])
    assert join("viewer").get(export).status_code == 403

    sitting = people[3].row.participation
    rights.erase(people[3])
    market.simulator.consent_revoked.add(people[0].place.person)
    table = fetched()
    assert table["Age", "Rarer answers"] == 2 and table["Age", "Not known"] == 1
    sitting.refresh_from_db()
    assert sitting.responses == {}


@only_prolific
def test_the_final_cost_is_read_when_all_is_settled_and_compared_with_the_ledger(market):
    person = market.launch().complete()
    assert money_summary(market.sync().study).final_cost is None
    close_study(study=market.study)
    market.sync(times=2)
    assert command("payments", market.study.pk)["final_cost"] == "2.00"
    bonus(market, person)
    assert market.sync().recruitment.final_cost is None
    assert market.wait(minutes=16).sync().recruitment.final_cost == 240
    assert market.alerts() == []
    market.simulator.charges.append(Charge(person.place.submission, "", "reward", 60, 20))
    [alert] = market.sync().alerts()
    assert "gives $3.20, and the ledger $2.40" in alert.advice
