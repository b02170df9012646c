import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from analysis.factors import analyse_factors
from analysis.plan import Outcome
from analysis.team import team_accuracy
from benchmarks.calibration_designs import FACTORS

RATING = Outcome(name="rating", title="Rating")


def crossed_answers():
    chance = np.random.default_rng(3)
    rows = pd.DataFrame(
        {
            "worker": chance.integers(0, 30, 900),
            "item": chance.integers(0, 40, 900),
            "help": chance.choice([*"ab"], 900),
            "form": chance.choice([*"xyz"], 900),
        }
    )
    noise = chance.normal(size=900) + chance.normal(size=30)[rows["worker"]]
    return rows.assign(condition=rows["help"] + rows["form"], rating=noise + (rows["help"] == "b"))


def test_effects_match_statsmodels_type_three_wald_tests():
    rows = crossed_answers()
    model = smf.ols("rating ~ C(help, Sum) * C(form, Sum)", rows)
    clusters = [rows[each].to_numpy() for each in (["worker", "item"], "worker", "item")]
    fit, *others = [model.fit(cov_type="cluster", cov_kwds={"groups": each}) for each in clusters]
    tables = [each.wald_test_terms(scalar=True).table for each in (fit, *others)]
    wald = np.min([table["statistic"].to_numpy(float)[1:] for table in tables], axis=0)
    found = analyse_factors(rows, RATING, FACTORS)

    assert [(each.name, each.df) for each in found.effects] == [
        ("help", (1, 29)),
        ("form", (2, 28)),
        ("help × form", (2, 28)),
    ]
    # Hotelling's T² is the Wald statistic, and F = T² (df − q + 1) / (q df).
    assert [each.f for each in found.effects] == pytest.approx(wald * [1, 28 / 58, 28 / 58])
    assert found.effects[0].difference.estimate == pytest.approx(-2 * fit.params.iloc[1])
    assert found.means["form"]["x"] == pytest.approx(fit.params.iloc[0] + fit.params.iloc[2])


def test_an_empty_cell_gets_a_note_and_no_test():
    found = analyse_factors(crossed_answers().query("condition != 'az'"), RATING, FACTORS)
    assert found.effects == [] and "no answers" in found.notes[0]


def test_a_team_is_compared_with_the_model_and_with_people_who_had_no_advice():
    rows = [
        (f"{condition}{worker}", item, condition, advised, (item + worker) % 4 < right, item < 2)
        for condition, advised, right in [("none", 0, 1), ("advice", 1, 3)]
        for worker in range(5)
        for item in range(4)
    ]
    columns = ["worker", "item", "condition", "advised", "correct", "advice_right"]
    teams = team_accuracy(pd.DataFrame(rows, columns=columns), ["none", "advice"])

    assert list(teams) == ["advice"]
    team = teams["advice"]
    assert (team.together, team.model_alone, team.person_alone) == (0.75, 0.5, 0.25)
    assert team.over_model.estimate == pytest.approx(0.25)
