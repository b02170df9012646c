"""Long work writes in short transactions, and shows nothing of itself until it is whole."""

import json

import pytest

from evaluation.collection.claims import NoPlace, claim_block
from evaluation.errors import Refused
from evaluation.models import Block, FrozenDesign, Study, Trial
from evaluation.studies import blocks, launch
from evaluation.studies.drafts import change_study, delete_draft
from evaluation.studies.launch import finish_launch, launch_study, prepare_launch
from hits.link import Arrival
from tests.support.samples import make_study

pytestmark = pytest.mark.django_db


class Killed(BaseException):
    pass


@pytest.fixture
def half_launched(monkeypatch):
    """A draft whose launch was killed after two of its blocks were stored."""
    draft = make_study(launch=False, raters=3)
    monkeypatch.setattr(blocks, "ROWS_A_TURN", 1)

    def store_two(study, part):
        if study.blocks.count() == 2:
            raise Killed
        blocks.store_blocks(study, part)

    with monkeypatch.context() as patched, pytest.raises(Killed):
        patched.setattr(launch, "store_blocks", store_two)
        launch_study(study=draft)
    return Study.objects.get(pk=draft.pk)


def assert_blocks_are_the_frozen_ones(study):
    stored = [
        [
            (trial.item and trial.item.key, [s.condition.name for s in trial.stimuli.all()])
            for trial in block.trials.order_by("position")
        ]
        for block in study.blocks.order_by("number")
    ]
    frozen = json.loads(study.frozen.document)["blocks"]
    assert len(stored) == study.planned_blocks
    assert stored == [[(t.get("item"), t.get("conditions", [])) for t in each] for each in frozen]


def test_a_killed_launch_leaves_a_draft_that_gives_out_no_place(half_launched):
    assert half_launched.is_draft and half_launched.blocks.count() == 2
    with pytest.raises(NoPlace):
        claim_block(study=half_launched, arrival=Arrival("link", "someone", True))


@pytest.mark.parametrize("edit", [{}, {"seed": 5, "raters": 2}])
def test_a_launch_after_a_killed_one_stores_exactly_its_own_plan(half_launched, edit):
    assert_blocks_are_the_frozen_ones(launch_study(study=change_study(study=half_launched, **edit)))


def test_a_half_launched_draft_can_be_deleted(half_launched):
    delete_draft(study=half_launched)
    assert not any(model.objects.exists() for model in (Study, Block, Trial, FrozenDesign))


def test_a_draft_that_is_edited_during_its_launch_is_not_opened():
    draft = make_study(launch=False)
    prepared = prepare_launch(draft)
    change_study(study=draft, seed=5)
    with pytest.raises(Refused, match="changed during its launch"):
        finish_launch(prepared)
    assert Study.objects.get(pk=draft.pk).is_draft


def test_two_launches_at_once_open_the_study_once():
    draft = make_study(launch=False)
    first, second = prepare_launch(draft), prepare_launch(draft)
    assert finish_launch(first).launched_at == finish_launch(second).launched_at
    assert_blocks_are_the_frozen_ones(Study.objects.get(pk=draft.pk))
