"""benchmarks.judges checks the published figures, and the intervals' coverage."""

import io
import json
import random
from statistics import mean

import pandas as pd
import pytest
from django.core.management import call_command
from scipy.stats import ttest_1samp
from statsmodels.stats.multitest import fdrcorrection

from analysis.any_file import analyse_file
from analysis.errors import InputError
from tests.analysis.generated import judged

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def as_file(frame):
    return io.BytesIO(frame.to_csv(index=False).encode())


def judges_of(people, judges, **options):
    found = analyse_file(people, judges=as_file(judges), **options).to_json()
    json.dumps(found, allow_nan=False)
    return found["judges"]


def panel(items=80):
    """Raters who grow less careful, one of whom answers too little to be tested, and a judge."""
    chance = random.Random(4)
    truth = [1 + int(5 * chance.random()) for _ in range(items)]

    def answers(slips, count):
        slipped = [1 + int(5 * chance.random()) if chance.random() < slips else t for t in truth]
        return list(enumerate(slipped))[:count]

    raters = {"w1": (0, 80), "w2": (0.2, 70), "w3": (0.5, 80), "w4": (0.8, 60), "w5": (0.9, 20)}
    rows = [(name, *row) for name, habits in raters.items() for row in answers(*habits)]
    judge = pd.DataFrame(answers(0.25, items), columns=["item", "value"]).assign(judge="m")
    return pd.DataFrame(rows, columns=["worker", "item", "value"]), judge


@pytest.mark.parametrize("as_labels", [False, True])
def test_the_alternative_annotator_test_agrees_with_its_definition(as_labels):
    people, judge = panel()

    def score(answer, others):
        if as_labels:
            return mean(answer == other for other in others)
        return -(mean((answer - other) ** 2 for other in others) ** 0.5)

    advantages, p_values = [], []
    for name in ("w1", "w2", "w3", "w4"):
        wins = []
        for item, own in (
            people.loc[people["worker"] == name, ["item", "value"]].to_numpy().tolist()
        ):
            others = people["value"][(people["item"] == item) & (people["worker"] != name)].tolist()
            ours, theirs = score(int(judge["value"][item]), others), score(own, others)
            wins.append((ours >= theirs, theirs >= ours))
        advantages.append(mean(won for won, _ in wins))
        p_values.append(ttest_1samp([b - a for a, b in wins], 0.05, alternative="less").pvalue)
    if as_labels:
        words = dict(enumerate(["Yes", "No", "Partly", "Unsure", "Off topic"], start=1))
        people["value"], judge["value"] = (
            people["value"].map(words),
            judge["value"].map(words).str.upper(),
        )
    found = judges_of(people, judge, epsilon=0.05)["m"]
    assert 0 < found["winning_rate"] == fdrcorrection(p_values, method="negcorr")[0].mean() < 1
    assert (found["advantage"], found["raters_tested"]) == (pytest.approx(mean(advantages)), 4)


def test_agreement_stands_beside_the_peoples_own():
    values = {"x": [1, 1, 3], "y": [2, 2, 2], "z": [1, 2, 3]}
    rows = [(f"w{n}", item, value) for item, own in values.items() for n, value in enumerate(own)]
    people = pd.DataFrame(rows, columns=["worker", "item", "value"])
    judge = pd.DataFrame({"judge": "m", "item": ["x", "y", "z"], "value": [1, 3, 2]})
    found = judges_of(people, judge)["m"]
    # "z" has no commonest answer.
    assert (found["accuracy"], found["winning_rate"]) == (0.5, None)
    assert (found["agreement"], found["people_agreement"]) == pytest.approx((3 / 9, 4 / 9))
    assert (found["rmse"], found["people_rmse"]) == pytest.approx((1, (14 / 9) ** 0.5))
    assert "needs raters who each answered 30" in found["notes"][0]


def test_units_that_a_judge_missed_are_counted():
    people, judge = panel()
    assert "no answer for 3 of the 80 units" in judges_of(people, judge[3:])["m"]["notes"][0]


def pairs():
    """People prefer "a" on even items, from whichever side. It is the longer on a third."""
    rows = [
        (f"w{worker}", item, *("ab" if (item + worker) % 3 else "ba"), "ab"[item % 2])
        for worker in range(3)
        for item in range(36)
    ]
    outputs = [
        (item, name, "word " * (2 + ((name == "a") == (item % 3 == 0))))
        for item in range(36)
        for name in "ab"
    ]
    return (
        pd.DataFrame(rows, columns=["worker", "item", "first", "second", "choice"]),
        pd.DataFrame(outputs, columns=["item", "condition", "output"]),
    )


def test_judges_of_pairs_are_found_out_by_side_and_by_length():
    people, outputs = pairs()
    screens = people.query("worker == 'w1'").rename(columns={"worker": "judge"})
    mirrored = screens.assign(first=screens["second"], second=screens["first"])
    judges = pd.concat(
        [
            mirrored.assign(judge="faithful"),
            pd.concat([screens, mirrored]).assign(judge="lazy", choice="first"),
            screens.assign(judge="wordy", choice=["abb"[item % 3] for item in range(36)]),
        ]
    )
    found = judges_of(people, judges, outputs=as_file(outputs))
    assert [(name, each["accuracy"], each["passed"]) for name, each in found.items()] == [
        ("faithful", 1, True),
        ("wordy", 0.5, False),
        ("lazy", 0, False),
    ]
    found |= judges_of(people, screens.assign(judge="once", choice="first"))
    assert found["once"]["side_bias"]["estimate"] == pytest.approx(0.5)
    assert (found["wordy"]["length_bias"]["estimate"], found["once"]["length_bias"]) == (
        pytest.approx(0.5),
        None,
    )
    assert found["lazy"]["side_bias"]["estimate"] == pytest.approx(0.5)
    assert found["faithful"]["side_bias"]["estimate"] == 0


def test_pairs_that_people_never_saw_are_named_and_move_no_estimate():
    everyone, _ = pairs()
    people = everyone.query("item < 20")
    judge = everyone.query("worker == 'w1'").rename(columns={"worker": "judge"})
    easy = judge.assign(first="a", second="c", choice="a")
    alone, found = (judges_of(people, each)["w1"] for each in (judge, pd.concat([judge, easy])))
    assert found["prediction_powered"] == alone["prediction_powered"]
    # People prefer "a" on half of all 36 items.
    assert found["prediction_powered"][0]["estimate"] == pytest.approx(0.5)
    assert "nothing under “a” against “c”" in found["notes"][0]


def test_a_judge_of_ratings_is_found_lenient_and_fond_of_length():
    people, judge = panel()
    people = people.query("worker == 'w1'")
    doublings = judge["item"] % 4
    judge["value"] = people["value"] + 0.5 * doublings + (judge["item"] // 4) % 2
    found = judges_of(people, judge.assign(output=["x" * 2**n for n in doublings]))["m"]
    assert found["leniency"]["estimate"] == pytest.approx(1.25)
    assert found["length_bias"]["estimate"] == pytest.approx(0.5)


def test_a_prediction_powered_interval_agrees_with_ppi_py():
    units = judged()
    people = units[:200].assign(worker="w").drop(columns="verdict")
    judge = units.assign(judge="m", value=units["verdict"])
    (found,) = judges_of(people, judge)["m"]["prediction_powered"]
    # ppi_py 0.2.3: ppi_mean_ci(value[:200], verdict[:200], verdict[200:], alpha=0.05)
    assert found["ci95"] == pytest.approx([2.94616, 3.12570], abs=0.002)
    assert found["people_alone"]["se"] == pytest.approx(people["value"].sem())
    as_precise = people["value"].var() / ((3.12570 - 2.94616) / 2 / 1.96) ** 2
    assert found["answers_saved"] == pytest.approx(as_precise - 200, rel=0.02)


def test_a_judges_bias_for_one_condition_leaves_the_difference_alone():
    units = judged().assign(item=lambda d: d.index // 2, condition=lambda d: ["a", "b"] * 500)
    people = units[:200].assign(worker=lambda d: d["item"] % 7).drop(columns="verdict")
    kind = units["verdict"] + 3 * (units["condition"] == "b")
    judges = pd.concat(
        [
            units.assign(judge="fair", value=units["verdict"]),
            units.assign(judge="biased", value=kind),
        ]
    )
    found = judges_of(people, judges)
    fair, biased = (found[name]["prediction_powered"][-1] for name in ("fair", "biased"))
    assert (biased["condition"], biased["against"]) == ("b", "a")
    assert biased["ci95"] == pytest.approx(fair["ci95"])
    assert biased["ci95"][0] < 0 < biased["ci95"][1]
    assert biased["se"] < 0.8 * biased["people_alone"]["se"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d.rename(columns={"judge": "worker"}), {}, "no column “judge”"),
        (lambda d: d.rename(columns={"value": "score"}), {}, "no column “value”"),
        (lambda d: d.assign(item=d["item"] + 1000), {}, "People answered nothing"),
        (lambda d: d, {"epsilon": -1}, "at least 0 and under 1"),
        (lambda d: d, {"outputs": io.BytesIO(b"item,text\n1,a\n")}, "gives no outputs"),
        (lambda d: d, {"condition": "worker"}, "several conditions"),
    ],
)
def test_a_judges_file_that_cannot_be_used_is_refused(change, options, message):
    people, judge = panel()
    with pytest.raises(InputError, match=message):
        judges_of(people, change(judge), **options)


def test_a_models_rows_in_the_peoples_file_are_not_counted_as_people():
    people, judge = panel()
    models = judge.rename(columns={"judge": "worker"}).assign(source="model")
    both = pd.concat([people.assign(source="person"), models])
    found = analyse_file(both, judges=as_file(judge))
    assert (found.findings.raters, found.findings.answers) == (5, 310)
    assert "“source” is “model”: 80." in found.record.notes[0]
    with pytest.raises(InputError, match="not people's answers"):
        judges_of(models, judge)
    # Here the column says who wrote each text.
    texts = people.assign(source=["model", "person"] * 155)
    assert analyse_file(texts, judges=as_file(judge)).findings.answers == 310


def test_an_allowance_needs_judges():
    with pytest.raises(InputError, match="judges' file"):
        analyse_file(panel()[0], epsilon=0.1)


@pytest.mark.parametrize("labels", ["12345", "abcde"])
def test_the_command_prints_the_judges_apart_from_people(labels, tmp_path, capsys):
    for name, frame in zip(("people", "judge"), panel(), strict=True):
        answers = frame.assign(value=[labels[value - 1] for value in frame["value"]])
        answers.to_csv(tmp_path / f"{name}.csv", index=False)
    call_command(
        "analyze", tmp_path / "people.csv", "--judge", tmp_path / "judge.csv", "--epsilon", "0.2"
    )
    text = " ".join(capsys.readouterr().out.split())
    assert "m passes the alternative annotator test, with an allowance of 0.2" in text
    assert ("310 answers from 5 raters" in text) == labels.isdigit()
