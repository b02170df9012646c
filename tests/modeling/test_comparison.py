import pytest

from modeling.comparison import runs
from modeling.comparison.local import compare
from modeling.comparison.plan import PAPER_GRID, Plan, at_levels
from modeling.comparison.summary import paired_tests, summarize
from modeling.comparison.tables import tables
from modeling.errors import ModelingError
from modeling.splits import make_splits, thinned
from tests.support.programs import eventually

FIRST, SECOND = [0.61, 0.64, 0.60, 0.66, 0.63], [0.60, 0.61, 0.60, 0.62, 0.60]
COUNTS = {"source": "wordnet", "documents": 100, "classes": 2, "sentences": 200, "words": 1000}
COUNTS |= {"concepts": 50, "distinct_words": 1200, "distinct_concepts": 9}


def test_both_t_tests_match_r():
    # R 4.2.2: t.test(a, b, paired=TRUE), and 2 * pt(-mean(d) / sqrt((1/5 + 1/8) * var(d)), 4)
    found = paired_tests(FIRST, SECOND, 1 / 8)
    assert (found["p"], found["p_corrected"]) == pytest.approx((0.04018622, 0.07864015), abs=1e-7)
    assert paired_tests([0.6], [0.5], 1 / 8)["p"] is None


def test_tables_star_the_winner_and_wait_for_whole_folds():
    plan = Plan(max_folds=6, sizes=[500])
    scores = {"kw-attn": [*FIRST, 1], "attn": SECOND, "tfidf": [0.5] * 5}
    results = {
        f"repeat0-fold{fold}-size0-{model}": {
            "macro_f1": score,
            "test_to_train": 1 / 8,
            "chosen": {},
        }
        for model, folds in scores.items()
        for fold, score in enumerate(folds)
    }
    found = {table.name: table.rows for table in tables(summarize(plan, COUNTS, results))}
    assert found["table3"] == [["WordNet", "2", "100", "2.0", "5.0", "0.5", "0.2", "1,200", "9"]]
    assert found["table4"][:2] == [["ATTN", ".606 ± .009"], ["KW-ATTN", ".628 ± .024*"]]
    assert found["table5"][-1] == ["500", "not run", "not run", "not run"]


def test_only_the_gru_table_says_that_settings_were_searched():
    plan = Plan(["attn", "bert"], max_folds=1, grid=PAPER_GRID)
    result = {"macro_f1": 0.5, "test_to_train": 1 / 8, "chosen": {}}
    summary = summarize(plan, COUNTS, {run.key: result for run in plan.runs(100)})
    assert [each.name for each in tables(summary) if "searched" in each.notes[0]] == ["table4"]


def test_an_interrupted_comparison_resumes(corpus, knowledge, tmp_path, monkeypatch):
    plan = Plan(["attn"], "paper", folds=4, max_folds=2, sizes=[20], grid={"gru_size": [8]})
    started, run = [], runs.Runner.run

    def interrupted_once(self, wanted, progress):
        started.append(wanted)
        if len(started) == 4:
            raise KeyboardInterrupt
        return run(self, wanted, progress)

    monkeypatch.setattr(runs.Runner, "run", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compare(corpus, plan, knowledge=knowledge, folder=tmp_path)
    summary = compare(corpus, plan, knowledge=knowledge, folder=tmp_path)
    assert (len(started), len(set(started))) == (9, 8)
    assert (
        summary["models"]["attn"]["folds"] == summary["curve"]["20"]["baseline"]["folds"] == [1, 1]
    )

    compare(
        corpus[1:],
        Plan(["attn"], "paper", 4, 1, grid=plan.grid),
        knowledge=knowledge,
        folder=tmp_path,
    )
    assert len(started) == 11


class HaltingHalfway(runs.Runner):
    """Its runs go on once the file `signal` exists."""

    def run(self, run, progress):
        progress(0.5, "halfway")
        eventually(self.signal.exists, seconds=60)
        return {}


def test_parallel_runs_show_progress_before_any_finishes(tmp_path):
    plan = Plan(["attn", "kw-attn"], max_folds=1, device="cpu")
    runner, seen = HaltingHalfway(None, None, plan), []
    runner.signal = tmp_path / "go"

    def watch(fraction, message):
        seen.append((fraction, message))
        if fraction == 0.5:
            runner.signal.touch()

    wanted = [run for run in plan.runs(100) if run.model != "tfidf"]
    assert len(list(runner.run_all(wanted, 2, watch))) == 2
    assert (0.5, "Finished 0 of 2 runs") in seen
    assert seen[-1] == (1, "Finished 2 of 2 runs")


def test_the_search_keeps_the_setting_that_learns(corpus, knowledge):
    grid = {"learning_rate": [1e-9, 0.02, 2e-9], "gru_size": [8]}
    summary = compare(corpus, Plan(["attn"], "paper", 4, 1, grid=grid), knowledge=knowledge)
    assert summary["models"]["attn"]["chosen"] == [{"learning_rate": 0.02, "gru_size": 8}]
    assert len(Plan(grid=PAPER_GRID).candidates("kw-attn")) == 4 * 3 * 7


def test_ten_folds_are_80_10_10_and_curves_are_nested(corpus):
    split = make_splits(corpus.assign(text=list(map(str, range(40)))), folds=10, seed=0)[0]
    assert [len(rows) for rows in vars(split).values()] == [32, 4, 4]
    quarter, half = (thinned(split, corpus["label"].tolist(), share, 0) for share in (0.25, 0.5))
    assert set(quarter.train) < set(half.train) < set(split.train)
    assert corpus["label"][quarter.train].value_counts().tolist() == [4, 4]


def test_a_size_too_small_for_the_labels_is_refused(corpus, knowledge):
    with pytest.raises(ModelingError, match="at least 4, not 2"):
        compare(corpus, Plan(folds=2, sizes=[2, 500]), knowledge=knowledge)


def test_a_split_column_that_means_something_else_is_left_out(corpus, knowledge):
    # The size is refused only after the splits are made.
    with pytest.warns(match="split is not used"), pytest.raises(ModelingError, match="at least 4"):
        compare(corpus.assign(split="banana"), Plan(folds=2, sizes=[2]), knowledge=knowledge)


def test_levels_name_models():
    assert at_levels(["attn", "bert"], [1, 2])[:3] == ["attn", "attn-2l", "bert"]
    with pytest.raises(ModelingError, match="only one level"):
        at_levels(["bert"], [2])


@pytest.mark.parametrize(
    "settings",
    [
        {"models": []},
        {"models": ["lstm"]},
        {"repeats": 0},
        {"max_folds": 0},
        {"sizes": [0]},
        {"device": "tpu"},
        {"grid": {"gru_size": [2.5]}},
        {"grid": {"learning_rate": [float("nan")]}},
    ],
)
def test_a_bad_plan_is_refused(settings):
    with pytest.raises(ModelingError):
        Plan(**settings)


def test_figure_2_gives_no_variance_for_a_concept_seen_once():
    plan = Plan(["kw-attn"], max_folds=1)
    seen = {"once": [1, 0.5, 0.25, 0.5], "twice": [2, 0.1 + 0.3, 0.01 + 0.09, 0.3]}
    result = {"macro_f1": 0.5, "test_to_train": 1 / 8, "chosen": {}, "concept_attention": seen}
    result |= {"without_concepts": 0.5, "replaced_share": 0.5}
    summary = summarize(plan, COUNTS, {run.key: result for run in plan.runs(100)})
    found = summary["concept_attention"]["kw-attn"]
    assert found == {"mean": [0.5, 0.2], "maximum": [0.5, 0.3], "variance": [0.01]}


def test_a_comparison_keeps_to_the_split_or_the_groups(corpus, knowledge, tmp_path, monkeypatch):
    seen = []

    def watched(self, *arguments):
        seen.append(next(each for each in arguments if isinstance(each, runs.Split)))
        return {"macro_f1": 0.5, "chosen": {}}

    for name in ("_baseline", "_network"):
        monkeypatch.setattr(runs.Runner, name, watched)

    def method(**column):
        seen.clear()
        plan = Plan(["attn"], folds=2)
        summary = compare(corpus.assign(**column), plan, knowledge=knowledge, folder=tmp_path)
        return next(table.notes[0] for table in tables(summary) if table.name == "table4")

    assert "test rows of the column “split”" in method(split=["test", "train"] * 20)
    assert [split.test.tolist() for split in seen] == [list(range(0, 40, 2))] * 2
    assert "keeps each “group” together" in method(group=[row % 10 for row in range(40)])
    assert len(seen) == 4
    assert not any(set(split.test % 10) & set(split.train % 10) for split in seen)
