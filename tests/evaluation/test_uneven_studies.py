"""Studies in which items have different conditions, or only the researcher's own pairs."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.core.projects import project_named
from evaluation.design.uneven_allocation import blocks_in_a_round, deal
from evaluation.errors import Refused
from evaluation.reports.answer_frame import answer_frame
from evaluation.reports.downloads import StudyReport
from evaluation.studies.checks import launch_warnings
from evaluation.studies.drafts import copy_study
from evaluation.studies.launch import launch_study
from evaluation.studies.monitor import study_monitor
from evaluation.studies.study_file import create_from_settings, read_study_file, study_files
from tests.support.samples import Person, stimulus_rows, table_study, write_table

CELLS = st.sets(
    st.tuples(st.integers(0, 12), st.sampled_from([*combinations("abcd", 2)])), min_size=1
)
PAIRS = [("case-0", "a", "b"), ("case-0", "C", "a"), ("case-1", "b", "c"), ("case-0", "b", "a")]


@settings(max_examples=60)
@given(cells=CELLS, raters=st.integers(1, 4), size=st.integers(1, 9), between=st.booleans())
def test_every_cell_is_dealt_to_each_of_its_raters_on_alternating_sides(
    cells, raters, size, between
):
    cells = sorted(cells)
    blocks = list(deal(cells, raters=raters, block_size=size, seed=1, between=between))

    assert len(blocks) == raters * blocks_in_a_round(cells, block_size=size, between=between)
    for block in blocks:
        assert 0 < len(block) == len({item for item, _ in block}) <= size
        assert not between or len({frozenset(arm) for _, arm in block}) == 1
    dealt = Counter(cell for block in blocks for cell in block)
    for item, arm in cells:
        assert sorted([dealt[item, arm], dealt[item, arm[::-1]]]) == [
            raters // 2,
            (raters + 1) // 2,
        ]
    assert dealt.total() == raters * len(cells)


def pair_study(folder, pairs=PAIRS, **design):
    rows = [dict(zip(["Item", "First", "Second"], pair, strict=True)) for pair in pairs]
    design = {"task": "preference", "pairs": write_table(folder / "pairs.csv", rows)} | design
    return table_study(folder, stimulus_rows(3, "abc"), **design)


def test_only_the_listed_pairs_are_asked_and_ties_are_counted(db, client, tmp_path):
    study = pair_study(tmp_path, ties=True, raters=2)
    assert (study.item_count, study.planned_answers, study.planned_blocks) == (2, 6, 4)
    for _ in range(4):
        Person(client, study).start().finish(side="tie")

    answers = answer_frame(study)
    assert sorted(answers["item"] + answers["condition"] + answers["other"]) == [
        f"case-{each}" for each in ("0ab", "0ac", "0ba", "0ca", "1bc", "1cb")
    ]
    assert study_monitor(study).conditions == [(name, 4, 4) for name in "abc"]
    assert StudyReport(study).findings.to_json()["outcomes"]["preference"]["a"]["mean"] == 0.5


def test_an_export_and_a_copy_are_the_same_study(db, tmp_path):
    study = pair_study(tmp_path, ties=True, hide={"B": ["input"]})
    for name, text in study_files(study).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    settings = read_study_file(tmp_path / "study.toml")
    again = create_from_settings(project=project_named("Elsewhere"), settings=settings)

    for twin in (again, copy_study(study=study, name="Copy")):
        assert launch_study(study=twin).frozen_hash == study.frozen_hash


@pytest.mark.parametrize(
    ("pairs", "design", "cause"),
    [
        ([("case-0", "a", "z")], {}, "row 2: the stimuli have no item case-0 under z"),
        ([("case-0", "a", "A")], {}, "row 2: a is paired with itself"),
        (PAIRS, {"task": "rating"}, "takes no list"),
    ],
)
def test_a_bad_list_of_pairs_is_named(db, tmp_path, pairs, design, cause):
    with pytest.raises((Refused, ValueError), match=cause):
        pair_study(tmp_path, pairs, **design)


def test_an_item_may_lack_a_condition_and_repeated_rows_count_once(db, tmp_path):
    rows = [row | {"rater": n} for row in list(stimulus_rows(3, "abc"))[1:] for n in range(2)]
    study = table_study(tmp_path, rows, raters=2)
    assert study.planned_answers == 16 == sum(block.trials.count() for block in study.blocks.all())
    assert "case-0 × a" in launch_warnings(study)[0]
    assert table_study(tmp_path, rows, skip_incomplete=True).planned_answers == 6
