from contextlib import nullcontext

import pytest

from analysis.findings import counted
from analysis.outcomes import analyse_outcome
from evaluation.design.questions import KINDS
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.reports.looks import visible_answers
from evaluation.reports.plans import study_plan
from evaluation.studies.progress import study_progress
from evaluation.workflows.rehearsal import start_rehearsal
from tests.support.samples import FULL_SITTING, imported_study, stimulus_rows, table_study
from tests.support.screens import QUESTIONS, kinds_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(scope="module")
def encoder_process():
    with TorchProcess() as child:
        yield child


@pytest.mark.parametrize(
    "design",
    [
        {"task": "verification", "main_outcome": "pred", **FULL_SITTING},
        {"task": "simulation", "show_document": False, "between": True},
        # A convincing explanation of wrong advice misleads.
        {"task": "decision", "main_outcome": "over_reliance", "items": 72},
        {"task": "preference", "raters": 6},
    ],
    ids=lambda design: design["task"],
)
def test_a_rehearsal_finds_a_planted_effect(tmp_path, monkeypatch, encoder_process, design):
    shared = nullcontext(encoder_process)
    monkeypatch.setattr("evaluation.workflows.simulated_crowd.TorchProcess", lambda: shared)
    design = {"items": 24, "raters": 3, "block_size": 12} | design
    rehearsal = start_rehearsal(study=imported_study(tmp_path, launch=False, **design))
    run_job(rehearsal.rehearsal_job_id)

    assert study_progress(rehearsal).full
    plan = study_plan(rehearsal)
    [apt] = analyse_outcome(counted(visible_answers(rehearsal)), plan.outcomes[0], plan).comparisons
    effect = apt.headline
    assert apt.condition == "secret-apt"
    assert effect.estimate > 0
    assert effect.p < 0.05


@pytest.mark.parametrize("task", ["rating", "preference", "ranking"])
def test_every_kind_of_question_finds_the_planted_effect_without_an_encoder(
    tmp_path, monkeypatch, task
):
    monkeypatch.delattr("evaluation.workflows.simulated_crowd.TorchProcess")
    check = {"item": "trap", "role": "check", "output": "Choose Fair.", "accepted_rating": "Fair"}
    rows = [*stimulus_rows(40), *(check | {"condition": name} for name in "ab")]
    questions = [
        {"name": kind, "kind": kind, "text": "?", **QUESTIONS[kind]} for kind in kinds_for(task)
    ]
    questions = [q | {"of": "output"} if "of" in q else q for q in questions]
    design = {"task": task, "questions": questions, "block_size": 10, "raters": 2}
    draft = table_study(tmp_path, rows, launch=False, exclude_when=["failed_checks"], **design)
    rehearsal = start_rehearsal(study=draft)
    run_job(rehearsal.rehearsal_job_id)

    assert study_progress(rehearsal).people["completed"] == rehearsal.participations.count() > 0
    compared = [q["name"] for q in questions if KINDS[q["kind"]].compares or task == "rating"]
    for name in compared:
        rehearsal.design = rehearsal.design.changed(main_outcome=name)
        plan, answers = study_plan(rehearsal), visible_answers(rehearsal)
        [new] = analyse_outcome(answers, plan.outcomes[0], plan).comparisons
        better = -1 if plan.outcomes[0].lower_is_better else 1
        assert better * new.headline.estimate > 0 and new.headline.p < 0.05, name


def test_a_question_of_an_early_phase_has_the_effect_and_exact_checks_are_passed(tmp_path):
    check = {"item": "trap", "condition": "a", "role": "check", "output": "Write fig, and 4711."}
    rows = [*stimulus_rows(40), check | {"accepted_word": "fig", "accepted_count": "4711"}]
    exact = [{"text": "Word", "kind": "text"}, {"text": "Count", "kind": "number"}]
    phases = [
        {"name": "a", "questions": [{"text": "Fluent?"}]},
        {"name": "b", "questions": exact},
    ]
    design = {"phases": phases, "exclude_when": ["failed_checks"], "block_size": 10}
    rehearsal = start_rehearsal(study=table_study(tmp_path, rows, launch=False, **design))
    run_job(rehearsal.rehearsal_job_id)
    assert study_progress(rehearsal).people["completed"] == rehearsal.participations.count() == 8
    plan = study_plan(rehearsal)
    [new] = analyse_outcome(visible_answers(rehearsal), plan.outcomes[0], plan).comparisons
    assert plan.outcomes[0].name == "q_fluent"
    assert new.headline.estimate > 0 and new.headline.p < 0.05
