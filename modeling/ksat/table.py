"""Table 1 in words, from a comparison's result."""

from typing import Any

from modeling.ksat.settings import title_of

NOT_CLINICAL = "KSAT is a research model, not a clinical or triage tool."


def table_rows(result: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """Each model's title, with its accuracy, AUC and macro-F1."""
    return [
        (title_of(model), [_decimal(scores[name]) for name in ("accuracy", "auc", "macro_f1")])
        for model, scores in result["models"].items()
    ]


def method_of(result: dict[str, Any]) -> str:
    settings = result["settings"]
    folds = f"{len(result['annotation'])} of {settings['folds']} folds"
    splits = {
        "split": "the corpus's own test split",
        "group": f"{folds} that keep groups together",
        "folds": folds,
    }[result["splits"]]
    tuned = f"fine-tuned (epochs: {settings['tuning_epochs']})"
    return (
        f"On {result['tested']:,} of {result['documents']:,} documents: {splits}. "
        f"KSAT's encoder is {settings['encoder']}, {tuned if settings['fine_tune'] else 'frozen'}."
    )


def table_lines(result: dict[str, Any]) -> list[str]:
    rows = [("Model", ["Accuracy", "AUC", "Macro-F1"]), *table_rows(result)]
    width = max(len(title) for title, _ in rows)
    lines = [f"{title:{width}}" + "".join(f"{c:>10}" for c in cells) for title, cells in rows]
    return [*lines, method_of(result), NOT_CLINICAL]


def _decimal(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
