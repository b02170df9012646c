import csv
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import F
from django.urls import reverse

from evaluation.errors import Refused
from evaluation.models import Answer, Participation, Study
from evaluation.studies.checks import launch_warnings
from evaluation.studies.drafts import copy_study
from evaluation.workflows.privacy import erase_participant, people_lines, personal_data
from tests.support.samples import (
    FULL_SITTING,
    Person,
    hidden_fields,
    make_study,
    soup,
    stimulus_rows,
    table_study,
)

pytestmark = pytest.mark.django_db


def after(seconds, person, **values):
    """Answers a page that the server sent so many seconds ago."""
    earlier = timedelta(seconds=seconds)
    Participation.objects.filter(finished_at=None).update(
        started_at=F("started_at") - earlier, active_at=F("active_at") - earlier
    )
    person.page = person.client.get(person.address)
    return person.answer(**values)


def evidence_after(client, signals, **values):
    """One trial of three seconds for each entry of `signals`."""
    person = Person(client, make_study(block_size=6)).start()
    for each in signals:
        after(3, person, signals=each, **values)
    assert person.code
    return Participation.objects.get().evidence


@pytest.mark.parametrize(
    ("sent", "flags"),
    [
        ({"page_ms": ""}, ["speeding"]),
        ({"page_ms": 8000}, ["wrong_clock", "no_events"]),
        ({"page_ms": 8000, "signals": "acted"}, ["wrong_clock"]),
        ({"page_ms": "", "shown": ""}, ["wrong_clock"]),
    ],
)
def test_a_script_that_answers_at_once_is_flagged_and_still_counts(client, sent, flags):
    assert Person(client, make_study()).start().finish(**sent).code
    assert Participation.objects.values_list("flags", "state").get() == (flags, "completed")


def test_an_old_stamp_sent_again_does_not_hide_invented_times(client):
    person = after(9, Person(client, make_study(block_size=6)).start(), signals="acted")
    Participation.objects.update(active_at=F("started_at"))
    stamp = hidden_fields(client.get(person.address))["shown"]
    for page_ms in range(8000, 8005):
        person.answer(shown=stamp, page_ms=page_ms)
    assert "Their pages claimed 43 s in all" in Participation.objects.get().evidence["wrong_clock"]


@pytest.mark.parametrize(
    ("signals", "expected"),
    [
        (["acted"] * 6, {}),
        (["acted", "", "", "", "", ""], {}),
        ([""] * 6, {"no_events": "6 of 6"}),
        (["acted copied"] * 2 + ["acted away"] * 4, {}),
        (["acted copied"] * 3 + ["acted"] * 3, {"copied": "3 of 6"}),
        (["acted away"] * 5 + ["acted"], {"away": "5 of 6"}),
        (["acted untyped"] + ["acted"] * 5, {"untyped": "1 of 6"}),
    ],
)
def test_a_sign_needs_a_habit_and_counts_it(client, signals, expected):
    evidence = evidence_after(client, signals)
    assert evidence.keys() == expected.keys()
    assert all(count in evidence[flag] for flag, count in expected.items())


def test_a_rater_without_javascript_is_not_flagged(client):
    assert evidence_after(client, [""] * 6, page_ms="") == {}


def test_a_sign_on_an_earlier_page_of_the_questionnaire_is_kept_until_erasure(client):
    pages = [{"ask": ["notes"]}, {"ask": ["role"]}]
    study = make_study(questionnaire=FULL_SITTING["questionnaire"], questionnaire_pages=pages)
    Person(client, study).start().answer().answer().answer().answer(signals="untyped").finish()
    participant = Participation.objects.get().participant
    assert "in the questionnaire" in personal_data(participant)["studies"][0]["evidence"]["untyped"]
    erase_participant(participant=participant)
    assert Participation.objects.values_list("evidence", "signals").get() == ({}, [])


@pytest.mark.parametrize("study_is", ["new", "without signs", "from an earlier release"])
def test_signs_are_recorded_only_where_the_consent_says_so(client, study_is):
    study = make_study(wording={"consent": "Our own words."}, signs=study_is != "without signs")
    if study_is == "from an earlier release":
        import_module("evaluation.migrations.0013_signs").mark_launched_studies(apps, None)
        assert copy_study(study=Study.objects.get(), name="Again").records_signs
    said = "whether you copied" in client.get(study.entry_path).text
    person = Person(client, study).start()
    watched = "signs.js" in person.page.text
    person.finish(signals="pasted untyped")
    stored = "untyped" in Answer.objects.first().signals
    flagged = Participation.objects.get().flags != ["pasted"]
    assert [said, watched, stored, flagged] == [study_is == "new"] * 4


def test_no_rule_may_exclude_for_a_sign():
    with pytest.raises(Refused, match="copied only informs"):
        make_study(exclude_when=["copied"])


def test_an_untranslated_notice_is_pointed_out():
    for wording, warned in [({}, True), ({"signs_recorded": "Wir erfassen auch …"}, False)]:
        warnings = launch_warnings(make_study(launch=False, language="de", wording=wording))
        assert any("signs_recorded" in each for each in warnings) is warned


def test_unrelated_answers_show_on_the_pages_and_in_the_download(
    admin_client, client, tmp_path, monkeypatch
):
    questions = [{"name": "good", "text": "Is it good?"}]
    design = {"task": "rating", "questions": questions, "raters": 3, "block_size": 12}
    study = table_study(tmp_path, stimulus_rows(12), **design)
    for name in ["ada", "bo", "cy", "di", "ed", "guesser"]:
        person = Person(client, study, name).start()
        while not person.code:
            item = int(person.text.partition("Question ")[2].split()[0])
            person.answer(q_good=1 + (item // 5 if name == "guesser" else item % 5))

    rows = {row["id"]: row for row in csv.DictReader(people_lines(study))}
    assert [name for name, row in rows.items() if "unrelated" in row["flags"]] == ["guesser"]
    assert "unrelated: On 12 trials" in rows["guesser"]["evidence"]

    Participation.objects.update(flags=[])
    monkeypatch.setattr("evaluation.reports.prepared.LARGE", 10)
    listed = soup(admin_client.get(reverse("study-people", args=[study.pk]), {"flagged": "on"}))
    [row] = listed.select(".sp tbody tr")
    own_page = soup(admin_client.get(row.a["href"]))
    assert "On 12 trials that others answered too" in own_page.text
    assert len(own_page.select(".sp tbody tr")) == 12
    assert "compare their answers" in admin_client.get(row.a["href"].partition("?")[0]).text
