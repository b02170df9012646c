"""What a notebook shows: a card around a result, and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

# Its own colours, since a notebook's theme may be dark.
_CARD = (
    "max-width: 62rem; padding: 1rem 1.25rem; border: 1px solid #e5e7eb; border-radius: 10px; "
    "background: white; color: #111827; font: 14px/1.55 system-ui, sans-serif; "
    "overflow-wrap: break-word"
)
_LABEL = "margin: 0 0 .75rem; padding: .5rem .8rem; border-radius: 8px; background: #f1e9fd"
# A notebook's own rules stripe every table, and give it equal columns.
_TABLES = (
    "<style>div.studyplatform .report table { table-layout: auto; color: inherit; margin: 0 } "
    "div.studyplatform .report :is(thead, tbody) tr { background: none }</style>"
)


def card(title: str, html: str, *, simulated: bool) -> str:
    from analysis.report.document import SIMULATED

    label = f'<p style="{_LABEL}">{SIMULATED}</p>' if simulated else ""
    # Without the last two classes, text between dollar signs is typeset as mathematics.
    return (
        f'<div class="studyplatform tex2jax_ignore mathjax_ignore" style="{_CARD}">{_TABLES}'
        f'<div style="margin-bottom: .5rem; font-size: 1.2rem; font-weight: 600">{escape(title)}'
        f"</div>{label}{html}</div>"
    )


def say(message: str) -> None:
    """A script's standard output is its own, and a notebook shows standard error in red."""
    print(message, file=sys.stdout if _in_notebook() else sys.stderr)


def _in_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """In a notebook it needs no widgets. Anywhere else it is the commands' bar."""
    if not _in_notebook():
        from evaluation.management import base

        with base.progress_bar() as progress:
            yield progress
        return

    from IPython.display import display

    place = display({"text/html": ""}, raw=True, display_id=True)

    def show(fraction: float, message: str) -> None:
        bar = f'<progress value="{fraction:.3f}"></progress> {escape(message)}'
        place.update({"text/html": bar}, raw=True)

    try:
        yield show
    finally:
        place.update({"text/html": ""}, raw=True)
