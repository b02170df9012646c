"""The published designs, and the settings that their protocols need."""

import csv
import json
import re
import tomllib
from io import StringIO
from pathlib import Path
from random import Random

import pytest
from django.core.management import call_command
from django.urls import reverse
from markupsafe import Markup

from evaluation.core.projects import project_named
from evaluation.design.questions.base import Prompt
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.reports.answer_frame import questionnaire_frame
from evaluation.reports.methods import design_paragraph
from evaluation.reports.other_answers import other_answer_frame
from evaluation.studies.checks import launch_warnings
from evaluation.studies.gallery import FOLDER, examples
from evaluation.studies.launch import launch_study
from evaluation.studies.promises import unpaid_promises
from evaluation.studies.study_file import create_from_settings
from tests.support.builder import Builder
from tests.support.samples import Person, soup

pytestmark = pytest.mark.django_db

DOCS = Path(__file__).parents[2] / "docs"


def draft(name, **changes):
    settings = examples()[name].settings() | {"raters": 1} | changes
    return create_from_settings(project=project_named("Gallery"), settings=settings)


def started(client, name, **changes):
    study = launch_study(study=draft(name, **changes))
    return study, Person(client, study).start()


def rows_of(name):
    return list(csv.DictReader(StringIO((FOLDER / name / f"{name}.csv").read_text("utf-8"))))


def shown(person):
    return soup(person.page).dd.text


def test_all_eight_are_created_and_launched_without_a_doubt_about_their_stimuli():
    assert len(examples()) == 8
    for name in examples():
        output = StringIO()
        flags = ["--example", name, "--raters", "1", "--launch", "--json"]
        call_command("study", "create", *flags, stdout=output, stderr=StringIO())
        study = Study.objects.get(pk=json.loads(output.getvalue())["study"])
        assert study.is_open and study.name == examples()[name].title
        promises = unpaid_promises(study)
        assert len(promises) == (name in ("hive", "team-performance"))
        warnings = [each for each in launch_warnings(study) if each not in promises]
        # By design, its adaptive condition always looks like one of two others.
        assert ["look the same" in each for each in warnings] == [True] * (
            name == "team-performance"
        )


def test_the_docs_give_each_examples_citation_picture_and_differences_and_no_others():
    page = (DOCS / "gallery.md").read_text("utf-8")
    sections = {part.partition("\n")[0]: part for part in page.split("\n## ")}
    for name, example in examples().items():
        text, *listed = (" ".join(each.split()) for each in sections[example.title].split("\n- "))
        assert example.citation in text and f"--example {name}" in text
        assert f"(images/gallery-{name}.png)" in text
        assert (DOCS / "images" / f"gallery-{name}.png").exists()
        assert listed == [
            *example.materials,
            *(f"**Procedure.** {each}" for each in example.procedure),
            *(f"**Not confirmed.** {each}" for each in example.unconfirmed),
        ]


def test_the_site_starts_from_an_example_which_the_builder_keeps_whole(admin_client):
    buttons = soup(admin_client.get(reverse("study-new"))).select("button[name=example]")
    assert [each["value"] for each in buttons] == list(examples())
    admin_client.post(reverse("study-example"), {"example": "../docs"})
    assert not Study.objects.exists()

    reply = admin_client.post(reverse("study-example"), {"example": "team-performance"})
    study = Study.objects.get()
    assert reply.url == study.get_absolute_url()
    address = reverse("study-edit", args=[study.pk])
    admin_client.post(address, Builder(admin_client, address).sent | {"raters": 3})
    assert Study.objects.get().design == study.design.changed(raters=3)


@pytest.mark.parametrize("right", [3, 4])
def test_a_screening_lets_through_only_those_who_reach_its_pass_mark(client, right):
    rows = rows_of("team-performance")
    truth = {row["review"]: row["true_label"] for row in rows}
    study, person = started(client, "team-performance")
    person.answer()
    for number in range(6):
        [wrong] = {"Positive", "Negative"} - {truth[shown(person)]}
        person.answer(label=truth[shown(person)] if number < right else wrong).answer()
    assert study.participations.get().state == ("working" if right == 4 else "screened_out")
    others = other_answer_frame(study)
    assert others[["phase", "question"]].values.tolist() == [["screening", "label"]] * 6


def test_items_keep_the_tables_order_and_pages_go_only_to_their_conditions(client):
    reviews = list(dict.fromkeys(r["review"] for r in rows_of("team-performance") if not r["role"]))
    only = {"ask": ["advice_helped", "advice_use", "highlights_helped"], "only_for": ["adaptive"]}
    phases = examples()["team-performance"].settings()["phases"]
    phases[0]["pass_mark"], phases[0]["feedback"], phases[1]["feedback"] = 0, False, False
    settings = {"conditions": ["alone", "adaptive"], "questionnaire_pages": [only]}
    study = launch_study(study=draft("team-performance", phases=phases, **settings))
    first_questions = {}
    for name in "ab":
        person, seen = Person(client, study, name).start(), []
        for _ in range(1 + 6 + 1):
            person.answer(label="Positive")
        advised = "advice" in person.text
        for _ in reviews:
            seen.append(shown(person))
            person.answer(label="Positive")
        assert seen == reviews
        first_questions[advised] = soup(person.page).select_one("fieldset [name]")["name"]
    assert first_questions == {True: "q_advice_helped", False: "q_problems"}


def test_pages_stand_between_phases_tell_the_score_and_are_exported_together(client):
    real = [row for row in rows_of("hive") if not row["role"] and row["condition"] == "fine"]
    study, person = started(client, "hive")
    assert soup(person.page).h1.text == "About you"
    person.answer(q_experience=2).answer().answer().answer(q_understood_before=3).answer()
    assert "Red is strong" in soup(person.page).select_one(".reminder").text
    for _ in real:
        person.answer(label="1", q_truth="2", q_sure_of_model=1, q_sure_of_truth=1)
    person.answer(q_understood_after=4)
    chosen = sum(row["label"] == "1" for row in real)
    true = sum(row["true_label"] == "2" for row in real)
    told = (
        f"Of 10 pictures, you found the model's choice for {chosen} and the right class for {true}."
    )
    assert told in soup(person.page).text
    assert told in soup(person.answer(q_understood_with_score="").page).text
    assert person.page.status_code == 400
    risks = dict.fromkeys(["q_low_risk", "q_medium_risk", "q_high_risk"], 80)
    assert soup(person.answer(q_understood_with_score=5).page).select_one("[value='76']")
    assert person.answer(q_reason="So", **risks).answer().code
    [row] = questionnaire_frame(study).to_dict("records")
    assert [row[f"q_understood_{when}"] for when in ("before", "after", "with_score")] == [3, 4, 5]


def test_a_reward_that_nothing_pays_is_named_before_and_after_launch(admin_client):
    def warned(study):
        [note] = soup(admin_client.get(study.get_absolute_url())).select(".note.warning")[:1]
        assert "the more you will be rewarded.” The study has no bonus rule" in note.text
        return note.text

    study = draft("hive")
    assert "Add a bonus" in warned(study)
    assert "Pay it yourself" in warned(launch_study(study=study))


def test_the_bonus_that_hives_file_suggests_pays_for_beating_chance(client):
    text = re.sub(r"(?m)^# (?=\[bonus|tiers)", "", (FOLDER / "hive/study.toml").read_text("utf-8"))
    study, person = started(client, "hive", bonus=tomllib.loads(text)["bonus"], in_order=True)
    real = [row for row in rows_of("hive") if not row["role"] and row["condition"] == "fine"]
    person.answer(q_experience=2).answer().answer().answer(q_understood_before=3).answer()
    for number, row in enumerate(real):
        label = row["label"] if number < 6 else int(row["label"]) % 4 + 1
        person.answer(label=label, q_truth="2", q_sure_of_model=1, q_sure_of_truth=1)
    person.answer(q_understood_after=4).answer(q_understood_with_score=5)
    risks = dict.fromkeys(["q_low_risk", "q_medium_risk", "q_high_risk"], 80)
    assert "a bonus of $0.50" in person.answer(q_reason="So", **risks).answer().text
    assert "no bonus rule" not in " ".join(launch_warnings(study))


def test_a_phase_can_ask_only_its_own_question(client):
    study, person = started(client, "simulatability")
    for _ in range(5):
        person.answer()
    names = {each["name"] for each in soup(person.page).select("fieldset input")}
    assert names == {f"t{number}-q_explains" for number in range(1, 9)}
    person.answer(**dict.fromkeys(names, 6))
    assert other_answer_frame(study)[["phase", "answer"]].values.tolist() == [["explain", 6]] * 8


def test_a_tutorial_refuses_extra_or_overlong_marks_and_can_be_skipped(client):
    study, person = started(client, "error-spans")
    scores = {f"t{number}-q_score": 90 for number in (1, 2, 3)}
    marks = {"t2-q_errors.1": "unlocks\nshop", "t3-q_errors.2": "sells the"}
    refused = soup(person.answer(**scores, **marks).page).select(".trial:has(.error) h2")
    assert [each.text for each in refused] == ["2", "3"]
    person.answer(**scores, **{"t2-q_errors.1": "unlocks", "t3-q_errors.2": "sells th"})
    assert soup(person.page).h1.text == "4–6 of 6"
    assert soup(person.answer(skipped="yes").page).h1.text == "1–2 of 22"
    assert person.answer(skipped="yes").page.status_code == 400
    assert study.participations.get().answers.count() == 3


def test_the_methods_name_marks_to_start_with_and_a_required_listen():
    spans, listening = (design_paragraph(draft(name)) for name in ("error-spans", "listening-test"))
    assert "began with any marks" in spans and "full listen" not in spans
    assert "full listen to “Recording 1”" in listening and "any marks" not in listening


def test_simulated_magnitude_estimates_lie_around_the_reference():
    design = draft("rankme").design
    [question] = design.questions
    prompt = Prompt("q", question, Markup(), design.words, sides="ABC")
    assert question.simulate(prompt, [0, 0.5, 1], Random()) == {
        "q.A": "1",
        "q.B": "101",
        "q.C": "200",
    }


@pytest.mark.parametrize(("limit", "state"), [(1, "excluded"), (2, "completed")])
def test_one_failed_check_of_two_excludes_only_if_the_study_says_so(client, limit, state):
    study, person = started(client, "paraphrases", checks_to_fail=limit, block_size=2)
    for _ in ("examples", "task"):
        choices = {}
        for trial in soup(person.page).select(".trial"):
            second = trial.select(".side")[1].text
            is_chosen = any(words in second for words in ("lighthouse", "cause of", "freezing"))
            choices[trial["data-prefix"] + "side"] = "second" if is_chosen else "first"
        person.answer(**choices)
    assert study.participations.get().state == state


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"questionnaire_pages": [{"ask": ["coments"]}]}, "Did you mean comments"),
        ({"questionnaire_pages": [{"ask": ["comments"]}] * 2}, "asked twice"),
        ({"questionnaire_pages": [{"text": "Hi", "before": "tusk"}]}, "Did you mean task"),
        ({"questionnaire_pages": [{"text": "Hi", "only_for": ["x"]}]}, "no condition 'x'"),
        ({"questionnaire_pages": [{"text": "{right}", "before": "task"}]}, "at the end"),
        ({"questionnaire_pages": [{"text": "{right_x}"}]}, "no score"),
        ({"phases": [{"name": "a", "pass_mark": 1}]}, "other items"),
        (
            {"phases": [{"name": "a", "items": "screening", "pass_mark": 7}, {"name": "b"}]},
            "7 of 6",
        ),
        (
            {"phases": [{"name": "b"}, {"name": "a", "items": "screening", "pass_mark": 1}]},
            "before",
        ),
    ],
)
def test_a_page_or_pass_mark_that_cannot_work_is_refused(changes, message):
    with pytest.raises(Refused, match=message):
        draft("team-performance", **changes)
