import re
from collections import Counter

import pytest

from evaluation.collection.sittings import make_sitting
from evaluation.errors import Refused
from evaluation.models import Answer, Condition, Item, Participation, Stimulus, Trial
from evaluation.reports.answer_frame import answer_frame, questionnaire_frame
from evaluation.studies.checks import launch_blockers, launch_warnings
from evaluation.studies.drafts import change_study
from evaluation.studies.launch import launch_study, pause_study, resume_study
from evaluation.studies.planning import PlannedTrial
from tests.support.samples import (
    EXPLANATION_TASKS,
    FULL_SITTING,
    Person,
    imported_study,
    make_study,
    soup,
)

pytestmark = pytest.mark.django_db


def every_page(client, study, **values):
    person = Person(client, study)
    pages = [client.get(person.entry), person.consent().page]
    while soup(person.page).select_one("#step"):
        pages.append(person.answer(**values).page)
    return pages


def test_a_full_sitting_comes_in_order(client, tmp_path):
    study = imported_study(tmp_path, **FULL_SITTING, wording={"debrief": "It was *this*."})
    pages = every_page(client, study, q_notes="Fine")

    assert [soup(page).h1.text for page in pages[1:-1]] == [
        "What to do",
        *["Practice 1 of 2"] * 2,
        *["Practice 2 of 2"] * 2,
        "Before you start",
        *(f"{number} of 6" for number in range(1, 7)),
        "A few last questions",
    ]
    assert soup(pages[-1]).em.text == "this"
    assert list(answer_frame(study)["q_clear"]) == [1] * 4
    assert questionnaire_frame(study).iloc[0].tolist()[1:] == ["completed", "Student", "Fine"]


def test_practice_says_what_was_right(client):
    person = Person(client, make_study(practice=2)).start()
    assert "That is right: the answer is “Yes”" in person.answer(fits="yes").text
    assert "Not quite: the answer is “No”" in person.answer().answer(fits="yes").text


@pytest.mark.parametrize(("second", "state"), [("Texts", "working"), ("Songs", "screened_out")])
def test_the_comprehension_check_gives_two_tries(client, second, state):
    person = Person(client, make_study(comprehension=FULL_SITTING["comprehension"])).start()
    first_try = person.page
    person.answer(c0="Songs")
    person.page = first_try
    assert "one more try" in person.answer(c0="Songs").text

    person.answer(c0=second)
    assert Participation.objects.get().state == state
    assert ("1 of 3" in person.text) is (state == "working")
    assert not person.code


def test_pausing_stops_arrivals_until_resumed(client):
    study = pause_study(study=make_study())
    assert "paused" in Person(client, study).start().text
    assert "1 of 3" in Person(client, resume_study(study=study)).start().text


@pytest.mark.parametrize("task", EXPLANATION_TASKS)
def test_the_browser_learns_no_condition_hidden_document_or_check(client, tmp_path, task):
    study = imported_study(tmp_path, task=task, name="secret", show_document=False, **FULL_SITTING)
    pages = every_page(client, study)
    received = [page.serialize().decode() for page in pages]
    for address in {a for page in received for a in re.findall(r'"(/static/[^"]+)"', page)}:
        received.append(client.get(address).getvalue().decode())

    for text in received:
        assert not re.search(r"secret|kw-attn|quarterly|doc-\d|expected|attention|foil", text, re.I)
        assert not re.search(r"(src|href|action)=.?(https?:)?//|url\(", text)
    # Trials, checks included, have the same elements and fields, and differ only in their texts.
    forms = [soup(page).form for page in pages if re.match(r"\d of 6", soup(page).h1.text)]
    for form in forms:
        for explanation in form.select(".explanation"):
            explanation.clear()
        for legend in form.select("dl + p"):
            legend.decompose()
    shapes = {str([(tag.name, sorted(tag.attrs), tag.get("name")) for tag in f()]) for f in forms}
    assert (len(forms), len(shapes)) == (6, 1)


@pytest.mark.parametrize("task", ["simulation", "decision"])
def test_pages_do_not_depend_on_the_label_that_they_ask_for(client, tmp_path, task):
    study = imported_study(tmp_path, task=task, items=4)

    def trials_seen():
        pages = every_page(client, study)[2:-1]
        Answer.objects.all().delete()
        Participation.objects.all().delete()
        study.blocks.update(times_issued=0)
        return [re.sub(r'name="shown" value=".*?"', "", page.text) for page in pages]

    before = trials_seen()
    study.explanations.items.update(true_label="Music")
    if task == "simulation":
        Stimulus.objects.update(label="Music")
        Trial.objects.update(shown_label="Music")
    assert trials_seen() == before


def test_markup_in_wording_and_answers_never_runs(client):
    attack = "<script>alert(1)</script> [x](javascript:alert(1)) ![x](https://example.org/x.png) 5%"
    question = {"name": "why", "text": attack, "kind": "text"}
    study = make_study(wording={"instructions": attack, "choose_one": attack}, questions=[question])
    person = Person(client, study).consent()
    pages = [person.page, person.answer().answer(fits="maybe", q_why=f"</textarea>{attack}").page]

    for page in pages:
        assert "<script>alert(1)</script>" in soup(page).text
        assert not soup(page).select("main script, img, a[href^=javascript]")
        assert "default-src 'self'" in page["Content-Security-Policy"]


def test_each_task_scores_its_answers(client, tmp_path):
    def scored(task, *columns, **values):
        study = imported_study(tmp_path, task=task, items=4)
        Person(client, study).start().finish(**values)
        return answer_frame(study).sort_values("item")[list(columns)].to_numpy().tolist()

    # The items are Animals, Cooking, Music and Animals, and the model calls the last Cooking.
    assert scored("simulation", "correct", label="Cooking") == [[0], [1], [0], [1]]
    assert scored("decision", "correct", "advice_right", "followed", label="Cooking") == [
        [0, 1, 0],
        [1, 1, 1],
        [0, 1, 0],
        [0, 0, 1],
    ]


def test_preference_swaps_sides_and_records_what_was_shown(client, tmp_path):
    study = imported_study(tmp_path, task="preference", items=4)
    person = Person(client, study).start()
    while not person.code:
        apt_first = soup(person.page).select(".explanation")[0].mark
        person.answer(side="first" if apt_first else "second")

    sides = answer_frame(study)[["condition", "other", "first_chosen"]]
    assert Counter(map(tuple, sides.to_numpy())) == {
        ("secret-apt", "secret-vague", 1): 2,
        ("secret-vague", "secret-apt", 0): 2,
    }


def test_foils_show_a_false_topic_on_half_of_each_conditions_trials(client):
    study = make_study(items=8, block_size=8, foil_share=0.5)
    Person(client, study).start().finish()
    answers = answer_frame(study)

    assert list(answers["foil"]) == list(answers["topic"] != answers["true_topic"])
    assert list(answers.groupby("condition")["foil"].sum()) == [2, 2]


def test_half_of_the_checks_need_no_and_practice_repeats_no_item():
    study = make_study(items=12, checks=2, practice=3)
    for block in study.blocks.all():
        assert sorted(block.trials.filter(role="check").values_list("expected", flat=True)) == [
            "no",
            "yes",
        ]
        assert block.trials.exclude(item=None).values("item").distinct().count() == 6


def test_missing_cells_are_listed_and_stop_the_launch_until_skipped():
    study = make_study(launch=False)
    Stimulus.objects.filter(item__key="4", condition__name="secret-rich").delete()
    with pytest.raises(Refused, match="4 × secret-rich"):
        launch_study(study=study)

    study = change_study(study=study, skip_incomplete=True)
    assert "4 × secret-rich" in launch_warnings(study)[0]
    assert launch_study(study=study).planned_answers == Trial.objects.count() == 10


def test_designs_that_the_explanations_cannot_serve_are_explained():
    assert "fewer trials" in launch_blockers(make_study(launch=False, block_size=6, practice=1))[0]
    study = make_study(launch=False, task="decision")
    assert "over-reliance" in launch_warnings(study)[0]
    study.explanations.items.update(text="", true_label="")
    assert ["document" in launch_blockers(study)[0], "true label" in launch_blockers(study)[1]] == [
        True,
        True,
    ]


def test_sittings_share_what_they_both_show():
    study = make_study(launch=False, show_document=True)
    spans = [["Heat", 0.01], [" ", 0], ["the", 0.02], [" ", 0], ["oven", 1]]
    stimulus = Stimulus(item=Item(), condition=Condition(), content={"highlights": spans})
    trial = PlannedTrial("real", "Cooking", stimulus.item, [stimulus])
    first, second = (make_sitting(study, [(n, trial)]).steps[1].trial.panels[0] for n in (1, 2))
    assert first is second
    assert 'Heat the <mark data-strength="3">oven</mark>' in first
