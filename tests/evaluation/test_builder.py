"""The study form, through the pages that a browser without JavaScript gets."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.design.questions import KINDS
from evaluation.design.questions.text import FreeText
from evaluation.design.settings import sparse
from evaluation.models import Study
from evaluation.studies.drafts import create_study
from tests.evaluation.test_phases import decision_study
from tests.support.builder import Builder
from tests.support.samples import (
    make_explanations,
    make_study,
    soup,
    stimulus_rows,
    table_study,
)
from tests.support.screens import study_of_everything

pytestmark = pytest.mark.django_db

PHASES = [
    {"name": "learn", "items": "learn", "asks": False, "instructions": "Just\r\n*look*."},
    {
        "name": "test",
        "show": [{"column": "input", "label": "Two\nlines", "format": "code"}],
        "questions": [{"text": "Why?", "kind": "choice", "options": ["a\nb", "c"], "points": 7}],
    },
]


def editing(client, study):
    return Builder(client, reverse("study-edit", args=[study.pk]))


def stored():
    return Study.objects.latest("pk").design


def test_the_papers_study_is_saved_from_the_first_step(admin_client):
    explanations = make_explanations()
    Builder(admin_client, reverse("study-create", args=[explanations.pk])).save()
    assert (
        Study.objects.get().settings == create_study(explanations=explanations, name="x").settings
    )


def test_an_unchanged_form_leaves_every_setting_as_it_was(admin_client, tmp_path):
    conditions = {"hide": {"alone": ["why", "label"]}, "condition_instructions": {"helped": "Hi"}}
    for study in (
        study_of_everything(tmp_path, launch=False, ties=True, main_outcome="q_choice.2"),
        study_of_everything(tmp_path, "rating", launch=False),
        study_of_everything(tmp_path, "ranking", launch=False, ties=True, at_once=3),
        decision_study(tmp_path, launch=False, phases=PHASES, confidence=True, **conditions),
        make_study(launch=False, wording={"yes": "Yes", "consent": "A\rB"}, min_seconds=1 / 3),
    ):
        form = editing(admin_client, study).press()
        assert form.screen.select("fieldset") and form.save().status_code == 302
        assert Study.objects.get(pk=study.pk).settings == study.settings


def test_a_phase_moves_with_all_that_it_holds(admin_client, tmp_path):
    study = decision_study(tmp_path, launch=False, phases=PHASES)
    editing(admin_client, study).press("up phases-1").save({"phases-1-trials": "1"})
    learn, test = study.design.phases
    assert stored().phases == [test, learn.model_copy(update={"trials": 1})]


def test_questions_are_added_changed_in_kind_moved_and_removed(admin_client, tmp_path):
    form = editing(admin_client, table_study(tmp_path, launch=False)).press("add questions")
    assert form.find("[name=questions-1-points]") and not form.find("[name=questions-1-max]")
    form.press("add questions", {"questions-1-text": "Fluent?", "questions-1-kind": "slider"})
    assert form.find("[name=questions-1-max]") and not form.find("[name=questions-1-points]")
    form.press("add questions", {"questions-1-max": "7", "questions-2-text": "Facts?"})
    form.press("down questions-1").press("remove questions-0")
    assert [each.text for each in form.screen.select("legend")] == ["Facts?", "Fluent?"]
    assert not form.screen.select("script")  # Or the frame would blink after each change.

    form.save({"main_outcome": "q_fluent"})
    assert [(each.kind, each.name) for each in stored().questions] == [
        ("rating", "facts"),
        ("slider", "fluent"),
    ]
    assert (stored().questions[1].max, stored().main_outcome) == (7, "q_fluent")


def test_a_new_kind_needs_no_edit_to_the_form(admin_client, tmp_path, monkeypatch):
    class Essay(FreeText):
        least_words: int = sparse(10, title="Fewest words")

    monkeypatch.setitem(KINDS, "essay", Essay)
    form = editing(admin_client, table_study(tmp_path, launch=False))
    form.press(typed={"questions-0-kind": "essay"}).save({"questions-0-least_words": "25"})
    assert Study.objects.get().settings["questions"][0]["least_words"] == 25


def test_errors_stand_beside_their_fields_in_the_forms_words(admin_client, tmp_path):
    study = table_study(tmp_path, launch=False)
    for typed, place, message in [
        ({"raters": "0"}, "raters", "Enter 1 or more."),
        ({"block_size": "2.5"}, "block_size", "Enter a whole number."),
        ({"name": ""}, "name", "1 to 200 characters"),
        ({"conditions": []}, "conditions", "at least two"),
        ({"questions-0-text": ""}, "questions-0-text", "Fill this in."),
        ({"questions-0-kind": "choice"}, "questions-0-options", "at least two options"),
        ({"questions-0-name": "other", "main_outcome": "q_quality"}, "main_outcome", "q_quality"),
        ({"foil_share": "0.5"}, "foil_share", "set “Share of trials with a false topic” to 0"),
        ({"checks": "1"}, "checks", "rows of the stimuli"),
        ({"show-1-format": "highlights"}, "show", "weighted tokens"),
        ({"word_progress": "{n}"}, "word_progress", "not {n}"),
        ({"condition_instructions-0": "Hi"}, "between", "with “Each person sees only one"),
    ]:
        form = editing(admin_client, study)
        assert form.save(typed).status_code == 200
        assert list(form.errors) == [place] and message in form.errors[place], form.errors
        assert form.find(f".step.current #{place}-setting, .step.current #{place}")
        assert all(form.sent.get(name, []) == [typed[name]] * (typed[name] != []) for name in typed)
    assert Study.objects.get().settings == study.settings


def test_a_table_without_an_output_column_asks_which_to_show(admin_client, tmp_path):
    rows = [row | {"a": row.pop("output"), "b": "B"} for row in stimulus_rows()]
    rows = [{name: row[name] for name in ("item", "condition", "a", "b")} for row in rows]
    stimuli = table_study(tmp_path, rows, launch=False, show=[{"column": "a"}]).explanations
    form = Builder(admin_client, reverse("study-create", args=[stimuli.pk]))
    assert form.errors["show"].endswith("so say which of a and b raters see.")
    form.save({"show-0-column": "b"})
    assert [part.column for part in stored().show] == ["b"]


def test_pairs_with_ties_from_a_list_that_survives_a_refusal(admin_client, tmp_path):
    def pairs(second):
        return SimpleUploadedFile("p.csv", f"item,first,second\ncase-2,a,{second}\n".encode())

    study = table_study(tmp_path, stimulus_rows(conditions="abc"), launch=False)
    form = editing(admin_client, study).press(typed={"task": "preference"})
    assert [each.text for each in form.screen.select("legend")] == ["Which is better?"]
    form.save({"pairs": pairs("z")})
    assert "row 2" in form.errors["pairs"]
    form.save({"pairs": pairs("c"), "ties": "on", "raters": "0"})
    form.save({"raters": "2"})
    saved = Study.objects.get()
    assert (saved.pair_list.pairs, saved.design.ties) == ([["case-2", "a", "c"]], True)

    editing(admin_client, saved).press("remove pairs").save()
    assert Study.objects.get().planned_answers == 6 * 3 * 2


def test_another_task_brings_its_own_usual_question_but_keeps_an_edited_one(admin_client, tmp_path):
    form = editing(admin_client, table_study(tmp_path, launch=False))
    assert form.press(typed={"task": "ranking"}).sent["questions-0-kind"] == ["ranking"]
    form.press(typed={"task": "rating"}).press(typed={"questions-0-text": "Mine?"})
    assert form.press(typed={"task": "preference"}).sent["questions-0-text"] == ["Mine?"]


def test_factors_and_a_bonus_with_tiers_are_set_in_the_form_and_then_kept(admin_client):
    study = make_study(items=8, conditions=4, launch=False, task="simulation")
    form = editing(admin_client, study).press("add bonus").press("add bonus-0-tiers")
    form.press("add factors", {"bonus-0-tiers-0-percent": "80", "bonus-0-tiers-0-amount": "1.5"})
    form.press("add factors", {"factors-0-name": "a", "factors-0-levels": "low: plain"})
    assert "Write lines like" in form.press().errors["factors-0-levels"]
    levels = 'x = ["secret-plain", "secret-{}"]\ny = ["secret-{}", "secret-swapped"]'.format
    typed = {"factors-0-levels": levels("rich", "short"), "factors-1-name": "b"}
    form.save(typed | {"factors-1-levels": levels("short", "rich")})

    saved = Study.objects.get()
    assert [each.level_of("secret-rich") for each in saved.design.factors] == ["x", "y"]
    assert saved.design.bonus.earned(8, 10) == 150
    assert "b (x, y), within raters" in admin_client.get(saved.get_absolute_url()).text
    assert editing(admin_client, saved).save().status_code == 302
    assert Study.objects.get().settings == saved.settings


def test_the_screen_and_the_figures_follow_the_form_and_nothing_is_stored(admin_client, tmp_path):
    study = decision_study(tmp_path, launch=False)
    form, seen = editing(admin_client, study), {}
    form.press(typed={"hide-0": ["label", "why"], "raters": "3", "seconds": "30", "fee": "0"})
    for condition in ("alone", "helped"):
        form.press(typed={"preview_condition": condition})
        seen[condition] = [each.text for each in form.screen.select("dt")]

    assert seen == {"alone": ["Input"], "helped": ["Input", "Advice", "Why"]}
    # Six people, each for 120 s and four trials of 30 s, at 12.00 an hour.
    assert [each.text for each in form.find("#estimates dd")][:3] == ["6", "4", "4.80"]
    assert "24 answers from 6 people and costs about 4.80" in form.press("power").page.text
    assert Study.objects.get().settings == study.settings


def test_a_script_can_still_post_the_released_forms_fields(admin_client):
    address = reverse("study-create", args=[make_explanations().pk])
    blank = {"kind": "rating", "points": "5", "required": "on", "text": "", "name": ""}
    asked = blank | {"text": "Sure?", "kind": "choice", "options": "Yes\r\nNo"}
    sent = {f"questions-{n}-{k}": v for n, row in enumerate([asked, blank]) for k, v in row.items()}
    sent |= {"questions-TOTAL_FORMS": 2, "questions-INITIAL_FORMS": 0, "word_title": "Hello"}
    sent |= {"name": "Old", "task": "simulation", "conditions": ["secret-plain", "secret-rich"]}

    assert admin_client.post(address, sent | {"show_document": "False"}).status_code == 302
    assert [each.options for each in stored().questions] == [["Yes", "No"]]
    assert (stored().wording, stored().show_document) == ({"title": "Hello"}, False)


def test_every_condition_of_a_study_between_raters_has_a_preview(admin_client, tmp_path):
    study = decision_study(tmp_path, launch=False, hide={"alone": ["label", "why"]})
    page, seen = soup(admin_client.get(study.get_absolute_url())), {}
    for link in page.select("[aria-label=Previews] a"):
        trial = admin_client.post(link["href"], {"step": 0})
        seen[link.text] = len(soup(trial).select("dt"))
    assert seen == {"alone": 1, "helped": 3}


def test_a_studys_page_says_what_each_phase_shows_and_asks(admin_client, tmp_path):
    study = decision_study(tmp_path, phases=PHASES)
    facts = soup(admin_client.get(study.get_absolute_url())).select(".facts")[-1]
    text = " ".join(facts.get_text(" ").split())
    assert (
        "learn. 2 of the rows with the role learn. Shows Input , Advice , Why Asks Nothing" in text
    )
    assert "Two lines (code) Asks Which label is right? Why? with one of" in text
