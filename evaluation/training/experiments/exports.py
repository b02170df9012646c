"""A comparison's tables and figures as files."""

import json
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure

from analysis.export import latex_escape
from modeling.comparison.tables import Summary, Table, scores_of, tables, title_of

_BLUE = "#2563eb"


def exports(summary: Summary) -> dict[str, Callable[[], bytes]]:
    """The files that this summary can give, by name."""
    files: dict[str, Callable[[], bytes]] = {
        "tables.tex": lambda: "\n".join(map(latex_table, tables(summary))).encode(),
        "results.json": lambda: json.dumps(summary, indent=2).encode(),
    }
    figures = {
        "figure2": (
            _concept_attention,
            any(c["mean"] for c in summary["concept_attention"].values()),
        ),
        "learning-curve": (_learning_curve, summary["curve"]),
    }
    for name, (draw, wanted) in figures.items():
        if wanted:
            files |= {
                f"{name}.{end}": partial(_picture, draw, summary, end) for end in ("pdf", "png")
            }
    return files


def latex_table(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(latex_escape(cell).replace("±", r"$\pm$") for cell in cells) + r" \\"

    notes = latex_escape(" ".join(table.notes)).replace("±", r"$\pm$")
    caption = latex_escape(table.caption.partition(". ")[2] or table.caption)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}\centering\small",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}\toprule",
        row(table.header) + r" \midrule",
        *map(row, table.rows),
        r"\bottomrule\end{tabular}",
        rf"\caption{{{caption}{'' if caption.endswith('?') else '.'} {notes}}}",
        rf"\label{{tab:{table.name}}}\end{{table*}}",
    ]
    return "\n".join(lines) + "\n"


def _picture(draw: Callable[[Figure, Summary], None], summary: Summary, kind: str) -> bytes:
    figure, file = Figure(figsize=(8, 3.2), dpi=160, layout="constrained"), BytesIO()
    draw(figure, summary)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, format=kind)
    return file.getvalue()


def _concept_attention(figure: Figure, summary: Summary) -> None:
    models = summary["concept_attention"]
    panels: Any = figure.subplots(1, 3)
    for axes, measure in zip(panels, ("mean", "maximum", "variance"), strict=True):
        axes.boxplot(
            [columns[measure] for columns in models.values()],
            tick_labels=[title_of(name).replace(" ", "\n") for name in models],
            widths=0.5,
            medianprops={"color": _BLUE, "linewidth": 2},
            flierprops={"marker": ".", "markersize": 2, "alpha": 0.4},
        )
        axes.set_title(measure.title(), fontsize=11)
        axes.tick_params(labelsize=8)
    panels[0].set_ylabel("A concept's attention, α·p")


def _learning_curve(figure: Figure, summary: Summary) -> None:
    points, axes = summary["curve"] | {summary["documents"]: summary}, figure.subplots()
    sizes = [int(size) for size in points]
    for number, name in enumerate(scores_of(summary)):
        scores = [scores_of(point)[name] for point in points.values()]
        axes.errorbar(
            sizes,
            [each["macro_f1"] for each in scores],
            [each["sd"] or 0 for each in scores],
            label=title_of(name),
            marker="os^Dv<>"[number % 7],
            capsize=2,
        )
    axes.set(xlabel="Documents", ylabel="Macro-F1", xticks=sizes)
    figure.legend(loc="outside right upper", frameon=False)
