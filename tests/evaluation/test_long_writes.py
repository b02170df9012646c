"""Long work writes in short transactions, and shows nothing of itself until it is whole."""

import hashlib
import json

import pytest
from django.core.files.base import ContentFile
from django.db.models.functions import Length

from evaluation.collection.claims import NoPlace, claim_block
from evaluation.core import bulk
from evaluation.core.projects import project_named
from evaluation.corpora.uploads import delete_corpus, import_documents, upload_corpus
from evaluation.errors import Refused
from evaluation.models import (
    Block,
    Corpus,
    ExplanationSet,
    FrozenDesign,
    Item,
    Stimulus,
    Study,
    Trial,
)
from evaluation.stimuli import sets
from evaluation.stimuli.tables import import_stimuli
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


def test_a_long_design_is_stored_compressed_and_keeps_its_hash(monkeypatch):
    monkeypatch.setattr("evaluation.models.fields.PACKED_FROM", 1)
    study = make_study(wording={"title": "Études 東京"})
    document = study.frozen.document
    assert hashlib.sha256(document.encode()).hexdigest() == study.frozen_hash
    assert FrozenDesign.objects.annotate(stored=Length("document")).get().stored < len(document) / 2


def table():
    rows = [f"{item},{name},Output {item} of {name}" for item in range(4) for name in "ab"]
    return ContentFile("\n".join(["item,condition,output", *rows]).encode(), name="outputs.csv")


def kill_at(patched, turn):
    """Two rows go in a turn. A process that is killed cleans nothing up."""
    turns = iter(range(turn - 1))

    def counted(statement, rows, execute=bulk.execute_with_values):
        if next(turns, None) is None:
            raise Killed
        execute(statement, rows)

    patched.setattr(bulk, "ROWS_A_TURN", 2)
    patched.setattr(bulk, "execute_with_values", counted)
    patched.setattr(sets, "_purge", lambda pk: None)


def test_a_killed_import_shows_no_set_and_is_purged_later(monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(Killed):
        kill_at(patched, turn=4)
        import_stimuli(project=project_named(), file=table())
    assert (ExplanationSet.objects.count(), Stimulus.objects.count()) == (0, 2)

    stimuli = import_stimuli(project=project_named(), file=table())
    sets.purge_abandoned_sets()  # The first import may still be running.
    assert Stimulus.objects.count() == 10
    monkeypatch.setattr("time.time", lambda: 2.0**32)
    sets.purge_abandoned_sets()
    assert (Item.objects.count(), Stimulus.objects.count()) == (4, 8)
    assert list(ExplanationSet.objects.all()) == [stimuli] and not ExplanationSet.hidden.exists()


def test_a_killed_deletion_shows_no_set_and_is_finished_by_the_sweep(monkeypatch):
    stimuli = import_stimuli(project=project_named(), file=table())
    with monkeypatch.context() as patched:
        patched.setattr(sets, "_purge", lambda pk: None)
        sets.delete_explanations(explanations=stimuli)
    assert not ExplanationSet.objects.exists()
    sets.purge_abandoned_sets()
    assert not (Item.objects.exists() or ExplanationSet.hidden.exists())


def test_a_corpus_whose_import_was_killed_is_imported_again_from_its_start(monkeypatch):
    corpus = upload_corpus(project=project_named(), file=table())
    with monkeypatch.context() as patched, pytest.raises(Killed):
        kill_at(patched, turn=2)
        import_documents(corpus=corpus, text_column="item", label_column="")
    assert corpus.documents.count() == 3 and not Corpus.objects.get().imported

    corpus = import_documents(corpus=corpus, text_column="output", label_column="")
    texts = list(corpus.documents.order_by("number").values_list("text", flat=True))
    assert texts == [f"Output {item} of {name}" for item in range(4) for name in "ab"]
    delete_corpus(corpus=corpus)
    assert not Corpus.objects.exists()
