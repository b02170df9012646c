"""The report's figures, as SVG whose text is still text, so that any script's font can serve."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING

from analysis._layout import text_ems

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH = 7.2
_LINE_EMS, _MOST_LINES = 15, 9
_ACCENT, _GREY = "#2456a6", "#6b7280"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "studyplatform",
    "text.parse_math": False,
    "font.family": "sans-serif",
    # The PDF always has the last two.
    "font.sans-serif": ["DejaVu Sans", "Libertinus Serif", "Noto Sans CJK SC"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "legend.frameon": False,
}
# Matplotlib's settings are global, and the server has threads.
_drawing = Lock()


@dataclass(frozen=True)
class Panel:
    """`intervals` has (estimate, low, high) for each row, or None. Means have no line."""

    title: str
    no_difference: float | None
    intervals: list[tuple[float, float, float] | None]


def interval_plot(labels: Sequence[str], panels: Sequence[Panel]) -> str:
    columns = min(3, len(panels))
    rows = -(-len(panels) // columns)
    labels = _labels(labels)
    title_lines = max(_wrapped(panel.title).count("\n") for panel in panels)
    with _figure(rows * (0.8 + 0.15 * title_lines + _rows_height(labels))) as figure:
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for axes, panel in zip(grid, panels, strict=False):
            if panel.no_difference is not None:
                axes.axvline(panel.no_difference, color=_GREY, linewidth=0.8, linestyle="--")
            for row, interval in enumerate(panel.intervals):
                if interval:
                    axes.plot(interval[1:], [row, row], color=_ACCENT, linewidth=1.8)
                    axes.plot(interval[0], row, "o", color=_ACCENT, markersize=5)
            axes.set_title(_wrapped(panel.title))
            axes.set_yticks(range(len(labels)), labels)
            axes.set_ylim(len(labels) - 0.5, -0.5)
            axes.locator_params(axis="x", nbins=4)
            axes.margins(x=0.08)
            axes.tick_params(axis="y", length=0)
            axes.spines["left"].set_visible(False)
        for unused in grid[len(panels) :]:
            unused.remove()
        return _svg(figure)


def distribution_plot(counts: Sequence[tuple[str, Mapping[float, int]]]) -> str:
    """A bar for each condition, divided by the share of answers at each point of the scale."""
    points = sorted({point for _, own in counts for point in own})
    labels = _labels([title for title, _ in counts])
    with _figure(0.85 + _rows_height(labels)) as figure:
        axes = figure.subplots()
        left = [0.0] * len(counts)
        for rank, point in enumerate(points):
            depth = 0.12 + 0.8 * (rank + 0.5) / len(points)
            shares = [own.get(point, 0) / sum(own.values()) for _, own in counts]
            colour = tuple(1 - depth * (1 - channel) for channel in (0.03, 0.25, 0.58))
            bars = axes.barh(
                range(len(counts)), shares, 0.7, left, color=colour, ec="white", label=f"{point:g}"
            )
            texts = [f"{each:.0%}" if each >= 0.06 else "" for each in shares]
            ink = "white" if depth > 0.68 else "black"
            axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=7.5)
            left = [start + each for start, each in zip(left, shares, strict=True)]
        axes.set_yticks(range(len(counts)), labels)
        axes.set(xlim=(0, 1), ylim=(len(counts) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.tick_params(axis="y", length=0)
        figure.legend(loc="outside upper center", ncols=len(points), columnspacing=1)
        return _svg(figure)


def power_plot(curves: Mapping[str, Sequence[tuple[int, float]]], target: float) -> str:
    with _figure(2.7) as figure:
        axes = figure.subplots()
        axes.axhline(target, color=_GREY, linewidth=0.8, linestyle=":")
        styles = zip(("-", "--", "-.", ":"), (_ACCENT, "#b45309", "#0f766e", _GREY), strict=True)
        for (label, points), (line, colour) in zip(curves.items(), styles, strict=False):
            axes.plot(*zip(*points, strict=True), line, color=colour, label=label)
        axes.set(xlabel="Items", ylabel="Power", ylim=(0, 1.02), xlim=(0, None))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.legend(loc="best", title="Raters per trial")
        return _svg(figure)


@contextmanager
def _figure(height: float) -> Iterator["Figure"]:
    # Imported here, because it takes a second and most commands draw nothing.
    import matplotlib
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # Matplotlib only measures the text; whatever shows the SVG finds the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(_WIDTH, height), layout="constrained")


def _svg(figure: "Figure") -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


def _labels(names: Sequence[str]) -> list[str]:
    """Names often differ only in their middle or end, so any that were cut are numbered."""
    shown = [_wrapped(name) for name in names]
    return [
        f"{at}. {text}" if shown.count(text) > 1 else text for at, text in enumerate(shown, start=1)
    ]


def _wrapped(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    width = max(1, round(_LINE_EMS * len(printable) / (text_ems(printable) or 1)))
    lines = textwrap.wrap(printable, width)
    half = _MOST_LINES // 2
    return "\n".join(lines if len(lines) <= _MOST_LINES else [*lines[:half], "…", *lines[-half:]])


def _rows_height(labels: Sequence[str]) -> float:
    lines = 1 + max(label.count("\n") for label in labels)
    return len(labels) * max(0.36, 0.1 + 0.145 * lines)
