from collections import Counter

from hypothesis import example, given, settings
from hypothesis import strategies as st

from evaluation.design.allocation import allocate, block_count, mark_share


@settings(max_examples=300)
@given(
    items=st.integers(1, 60),
    conditions=st.integers(2, 7),
    raters=st.integers(1, 6),
    block_size=st.integers(1, 70),
    seed=st.integers(0, 1000),
)
@example(items=200, conditions=4, raters=5, block_size=20, seed=0)
def test_blocks_fill_every_cell_exactly_and_never_repeat_an_item(
    items, conditions, raters, block_size, seed
):
    sizes = {"raters": raters, "block_size": block_size}
    blocks = list(allocate(range(items), range(conditions), seed=seed, **sizes))

    cells = Counter(cell for block in blocks for cell in block)
    assert cells == {(i, c): raters for i in range(items) for c in range(conditions)}
    assert len(blocks) == block_count(items=items, conditions=conditions, **sizes)
    assert max(map(len, blocks)) <= min(block_size, min(map(len, blocks)) + 1)
    for block in blocks:
        assert len({item for item, _ in block}) == len(block)
        shares = [sum(shown == c for _, shown in block) for c in range(conditions)]
        assert max(shares) - min(shares) <= 1


def paper_blocks(seed):
    return list(allocate(range(200), "abcd", raters=5, block_size=20, seed=seed))


def test_the_seed_fixes_the_blocks():
    assert paper_blocks(1) == paper_blocks(1) != paper_blocks(2)


def test_conditions_come_in_no_fixed_order():
    assert len({"".join(condition for _, condition in block) for block in paper_blocks(0)}) > 190


@given(items=st.integers(1, 40), raters=st.integers(1, 4), block_size=st.integers(1, 30))
def test_between_raters_a_block_has_one_condition_and_cells_still_fill(items, raters, block_size):
    blocks = list(
        allocate(range(items), "abc", raters=raters, block_size=block_size, seed=0, between=True)
    )
    assert all(len({condition for _, condition in block}) == 1 for block in blocks)
    cells = Counter(cell for block in blocks for cell in block)
    assert cells == {(item, condition): raters for item in range(items) for condition in "abc"}


@given(
    items=st.integers(1, 40),
    block_size=st.integers(1, 30),
    share=st.sampled_from([0, 0.1, 0.25, 0.5]),
)
def test_marks_are_balanced_within_each_block_and_condition(items, block_size, share):
    blocks = allocate(range(items), "abc", raters=4, block_size=block_size, seed=0)
    marked = list(mark_share(blocks, share=share))
    counts = Counter(cell[:2] for block in marked for cell in block if cell[2])
    assert all(counts[item, "a"] == counts[item, "b"] == counts[item, "c"] for item in range(items))
    for condition in "abc":
        marks = [[mark for _, shown, mark in block if shown == condition] for block in marked]
        assert all(abs(sum(each) - share * len(each)) < 1 + 1e-9 for each in marks)
        assert abs(sum(map(sum, marks)) - share * items * 4) <= 0.5 + 1e-9


def test_half_foils_leave_every_cell_of_the_papers_study_both_kinds_of_trial():
    marked = mark_share(paper_blocks(0), share=0.5)
    foils = Counter(cell[:2] for block in marked for cell in block if cell[2])
    assert len(foils) == 800
    assert set(foils.values()) <= {1, 2, 3, 4}
