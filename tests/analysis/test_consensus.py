import numpy as np
import pandas as pd
import pytest

from analysis.consensus import unrelated_raters
from analysis.plan import Outcome

RATING = Outcome(name="rating", title="Rating")


def ratings(noise, raters=8, items=30):
    chance = np.random.default_rng(0)
    quality = chance.normal(size=items)
    table = pd.DataFrame({f"r{n}": quality + chance.normal(0, noise, items) for n in range(raters)})
    table["guesser"] = chance.normal(size=items)
    table["constant"] = 0.1
    answers = table.melt(var_name="worker", value_name="rating", ignore_index=False)
    return table, answers.reset_index(names="item").assign(condition="a")


def test_a_guesser_stands_out_with_the_correlation_of_their_answers_with_the_rest():
    table, answers = ratings(noise=0.5)
    found = unrelated_raters(answers, [RATING])
    rest = table.drop(columns="guesser").mean(axis=1)
    assert list(found) == ["guesser"]
    assert found["guesser"].correlation == pytest.approx(np.corrcoef(table["guesser"], rest)[0, 1])


@pytest.mark.parametrize("sample", [{"noise": 20}, {"items": 9}, {"raters": 3}, {"items": 0}])
def test_nobody_stands_out_without_a_consensus_or_enough_answers(sample):
    assert unrelated_raters(ratings(**{"noise": 0.5} | sample)[1], [RATING]) == {}


def test_a_choice_is_compared_by_what_was_chosen_and_not_by_its_side():
    rows = [
        {"worker": f"r{rater}", "item": item, "condition": first, "other": second}
        | {"first_chosen": (first == "ab"[item % 3 == 0]) != (rater == 6)}
        for rater in range(7)
        for item in range(12)
        for first, second in ["ab" if rater % 2 else "ba"]
    ]
    choice = Outcome(name="first_chosen", title="Choice", kind="preference")
    assert list(unrelated_raters(pd.DataFrame(rows), [choice])) == ["r6"]
