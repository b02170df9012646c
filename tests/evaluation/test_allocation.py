from collections import Counter

from hypothesis import example, given, settings
from hypothesis import strategies as st

from evaluation.studies.allocation import allocate, block_count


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
