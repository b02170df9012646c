from contextlib import nullcontext

import pytest

from analysis.findings import counted
from analysis.outcomes import analyse_outcome
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.reports.looks import visible_answers
from evaluation.reports.plans import study_plan
from evaluation.studies.progress import study_progress
from evaluation.workflows.rehearsal import start_rehearsal
from tests.support.samples import FULL_SITTING, imported_study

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
