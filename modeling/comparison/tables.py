"""The paper's Tables 3 to 6 from a summary, as plain text that any format can print."""

from dataclasses import dataclass, field
from typing import Any

from modeling.catalog import GRU_MODELS, MODELS, SOURCES
from modeling.comparison.plan import BASELINE

_NOT_RUN = "not run"
_STARS = "* p < .05 by the paper's paired t-test, ** also by the corrected test"
Summary = dict[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def tables(summary: Summary) -> list[Table]:
    """Those that the comparison has results for."""
    found = [_corpus(summary["statistics"])]
    if summary["models"]:
        makers = (_gru_models, _curve, _transformers, _concept_use, _tests)
        found += [table for make in makers if (table := make(summary)).rows]
    return found


def title_of(model: str) -> str:
    return "TF-IDF" if model == BASELINE else MODELS[model].title


def scores_of(compared: Summary) -> dict[str, Any]:
    return compared["models"] | {BASELINE: compared["baseline"]}


def _corpus(counts: dict[str, Any]) -> Table:
    documents, sentences, concepts = counts["documents"], counts["sentences"], counts["concepts"]
    cells = {
        "Concepts from": SOURCES[counts["source"]].title,
        "Classes": str(counts["classes"]),
        "#D": f"{documents:,}",
        "#S": f"{sentences / documents:.1f}",
        "#W": f"{counts['words'] / sentences:.1f}",
        "#C(D)": f"{concepts / documents:.1f}",
        "#C(S)": f"{concepts / sentences:.1f}",
        "Voca(W)": f"{counts['distinct_words']:,}",
        "Voca(C)": f"{counts['distinct_concepts']:,}",
    }
    note = (
        "#D documents; #S sentences a document; #W words a sentence; #C concepts a document and "
        "a sentence; Voca distinct words and concepts."
    )
    return Table("table3", "Table 3. The corpus", list(cells), [list(cells.values())], [note])


def _gru_models(summary: Summary) -> Table:
    scores = scores_of(summary)
    columns = {
        title: [name + ending for name in GRU_MODELS]
        for title, ending in (("1L", ""), ("2L", "-2l"))
        if any(name + ending in scores for name in GRU_MODELS)
    }
    rows = []
    for row, info in enumerate(GRU_MODELS.values()):
        if any(names[row] in scores for names in columns.values()):
            rows.append([info.title, *(_cell(summary, c[row], rivals=c) for c in columns.values())])
    if rows:
        rows.append(["TF-IDF", *[_cell(summary, BASELINE, rivals=[])] * len(columns)])
    notes = [
        _method(summary, searched=bool(summary["plan"]["grid"])),
        f"{_STARS}, for the best GRU model against the next best.",
    ]
    return Table("table4", "Table 4. Macro-F1 of the GRU models", ["Model", *columns], rows, notes)


def _curve(summary: Summary) -> Table:
    names = list(scores_of(summary))
    points = summary["curve"] | {summary["documents"]: summary} if summary["plan"]["sizes"] else {}
    rows = [
        [f"{int(size):,}", *(_cell(point, name, rivals=_plain_twin(name)) for name in names)]
        for size, point in points.items()
    ]
    rows += [[f"{size:,}", *[_NOT_RUN] * len(names)] for size in summary["sizes_not_run"]]
    notes = [
        "Training and development sets shrink with the size; the test folds stay whole. A size "
        "larger than the corpus is not run.",
        f"{_STARS}, for a KW model over its twin without concepts.",
    ]
    header = ["Documents", *map(title_of, names)]
    return Table("table5", "Table 5. Macro-F1 by size of the data", header, rows, notes)


def _transformers(summary: Summary) -> Table:
    rows = [
        [title_of(name), *(_cell(summary, each, rivals=_plain_twin(each)) for each in both)]
        for name in ("bert", "kw-bert")
        if set(both := (name, f"{name}-finetuned")) & set(summary["models"])
    ]
    notes = [
        f"{_method(summary, searched=False)} The encoder is {summary['plan']['transformer']}.",
        f"{_STARS}, for KW-BERT over BERT. TF-IDF: {_cell(summary, BASELINE, rivals=[])}.",
    ]
    header = ["Model", "Frozen", "Fine-tuned"]
    return Table("table6", "Table 6. Macro-F1 with a transformer", header, rows, notes)


def _concept_use(summary: Summary) -> Table:
    rows = [
        [
            title_of(name),
            _decimal(scores["macro_f1"]),
            _decimal(scores["without_concepts"]),
            f"{scores['replaced_share']:.0%}" if "replaced_share" in scores else "",
        ]
        for name, scores in summary["models"].items()
        if "without_concepts" in scores
    ]
    header = ["Model", "Macro-F1", "Concepts removed", "Shown tagged words replaced"]
    note = "The same trained model reads the test documents again, with no word tagged."
    return Table("concepts", "Are the concepts used?", header, rows, [note])


def _tests(summary: Summary) -> Table:
    """Each KW model against its twin and TF-IDF. The summary has every pair."""
    rows = [
        [
            f"{title_of(name)} against {title_of(other)}",
            f"{test['difference']:+.3f}",
            *("< .001" if test[p] < 0.001 else _decimal(test[p]) for p in ("p", "p_corrected")),
        ]
        for name in summary["models"]
        for other in [*_plain_twin(name), BASELINE]
        if (test := _test(summary, name, other)) and test["p"] is not None
    ]
    note = (
        "Folds share training data, so the plain test is optimistic. The corrected one is Nadeau "
        "and Bengio's. Neither allows for the number of tests."
    )
    return Table(
        "tests", "Paired t-tests", ["Models", "Difference", "p", "Corrected p"], rows, [note]
    )


def _plain_twin(model: str) -> list[str]:
    return [model.removeprefix("kw-")] if model.startswith("kw-") else []


def _test(compared: Summary, first: str, second: str) -> dict[str, Any] | None:
    for test in compared["tests"]:
        if {test["first"], test["second"]} == {first, second}:
            return test if test["first"] == first else test | {"difference": -test["difference"]}
    return None


def _cell(compared: Summary, model: str, *, rivals: list[str]) -> str:
    """Starred if it beats the best of its rivals."""
    scores = scores_of(compared)
    if model not in scores:
        return _NOT_RUN
    text = _decimal(scores[model]["macro_f1"])
    if scores[model]["sd"] is not None:
        text += f" ± {_decimal(scores[model]['sd'])}"
    others = [name for name in rivals if name in scores and name != model]
    best = max(others, key=lambda name: scores[name]["macro_f1"], default="")
    test = _test(compared, model, best)
    if test and test["p"] is not None and test["difference"] > 0:
        text += "*" * ((test["p"] < 0.05) + (test["p_corrected"] < 0.05))
    return text


def _method(summary: Summary, *, searched: bool) -> str:
    plan, count = summary["plan"], len(summary["baseline"]["folds"])
    scope = f"Mean ± standard deviation over {count} test folds" if count > 1 else "One test fold"
    search = ", with settings searched on each fold's development set" if searched else ""
    scope += f" of {plan['folds']}-fold cross-validation"
    if plan.get("split"):
        scope = f"On the test rows of the column “{plan['split']}”"
        if count > 1:
            scope += f", as mean ± standard deviation over {count} seeds"
    elif plan.get("group"):
        scope += f" that keeps each “{plan['group']}” together"
    return f"{scope}, {plan['preset']} preset{search}."


def _decimal(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")
