from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from evaluation.core.projects import project_named
from evaluation.models import Answer, Participation
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings
from tests.support.samples import Person, make_study, soup

pytestmark = pytest.mark.django_db

WITH_A_CONTROL = Path(__file__).parents[1] / "cases" / "arabic_after_latin.csv"


def study_with_a_control(**design):
    settings = {"explanations": WITH_A_CONTROL, "task": "simulation", "raters": 1} | design
    return launch_study(study=create_from_settings(project=project_named(), settings=settings))


def texts_by_condition(client, study):
    person, texts = Person(client, study).start(), {}
    while not person.code:
        texts["why" if soup(person.page).select(".explanation") else "none"] = person.text
        person.answer()
    return texts


@pytest.mark.parametrize(
    ("task", "promise"), [("simulation", "reason below"), ("verification", "this descriptor")]
)
def test_a_control_promises_no_explanation(client, task, promise):
    texts = texts_by_condition(client, study_with_a_control(task=task, show_document=True))
    assert promise in texts["why"]
    assert promise not in texts["none"]


def test_a_control_keeps_the_researchers_own_wording(client):
    wording = {"introduction": "Ein Modell entschied."}
    texts = texts_by_condition(client, study_with_a_control(wording=wording))
    assert "Ein Modell entschied." in texts["none"]

    wording["introduction_unexplained"] = "Ohne Grund."
    texts = texts_by_condition(client, study_with_a_control(wording=wording))
    assert ["Ohne Grund." in texts[name] for name in ("none", "why")] == [True, False]


def test_later_wording_changes_a_design_hash_only_where_it_is_overridden():
    # From launching this study with the code of ae86860.
    released = "1ead50a8a92e8bbaf22ad852470a85442dff87f5a22c67b12248486e922e8883"
    assert study_with_a_control().frozen.sha256 == released
    assert (
        "Moment bitte" in study_with_a_control(wording={"saving": "Moment bitte"}).frozen.document
    )


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        (["Yes", "No"], ["1", "2"]),
        (["5 = Best", "3 = Fair", "1 = Poor", "Unsure"], ["5", "3", "1", "2"]),
        (["LABEL_0", "LABEL_1"], ["0", "1"]),
        (["-1", "0", "+1", "1.5"], ["", "0", "1", ""]),
        (["٢", "١"], ["2", "1"]),
        (["1 up", "1 down", "2 up"], ["", "", "2"]),
        (["18–24", "25–34"], ["1", "2"]),
    ],
)
def test_no_key_chooses_an_option_that_shows_another_number(client, options, keys):
    question = {"name": "x", "text": "Which?", "kind": "choice", "options": options}
    page = soup(Person(client, make_study(questions=[question])).start().page)
    assert [option.get("data-key", "") for option in page.select("[name=q_x]")] == keys


def test_a_label_inside_a_question_is_not_translated(client):
    page = soup(Person(client, make_study()).start().page)
    assert page.select_one("legend [translate=no]").text == page.select_one("#label").text


def test_the_servers_clock_runs_from_the_last_answer_at_no_further_statement(client):
    person = Person(client, make_study()).start()
    Participation.objects.update(active_at=F("active_at") - timedelta(minutes=5))
    person.page = client.get(person.address)
    with CaptureQueriesContext(connection) as queries:
        person.answer()
    statements = [each["sql"].split()[0] for each in queries if "SAVEPOINT" not in each["sql"]]
    person.answer()

    assert [answer.server_ms // 60_000 for answer in Answer.objects.order_by("pk")] == [5, 0]
    storing = ["WITH"] if connection.vendor == "postgresql" else ["UPDATE", "INSERT"]
    assert statements == ["SELECT", *storing]
