"""What a notebook shows: a card around a result, and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape

# Its own colours, since a notebook's theme may be dark.
_CARD = (
    "max-width: 62rem; padding: 1rem 1.25rem; border: 1px solid #e5e7eb; border-radius: 10px; "
    "background: white; color: #111827; font: 14px/1.55 system-ui, sans-serif; "
    "overflow-wrap: break-word"
)
_LABEL = "margin: 0 0 .75rem; padding: .5rem .8rem; border-radius: 8px; background: #f1e9fd"
# A notebook's own rules stripe every table, give it equal columns, and align text to the right.
_TABLES = (
    "<style>div.studyplatform .report table { table-layout: auto; color: inherit; margin: 0 } "
    "div.studyplatform .report :is(th, td):not(.figure) { text-align: start } "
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


def progress_bar() -> AbstractContextManager[Callable[[float, str], None]]:
    """Outside a notebook it is the commands' bar."""
    from evaluation.management import base

    return _notebook_bar("Starting") if _in_notebook() else base.progress_bar()


def busy(message: str) -> AbstractContextManager[object]:
    """For a short step that cannot tell how far it has come. A script shows nothing."""
    return _notebook_bar(message) if _in_notebook() else nullcontext()


@contextmanager
def _notebook_bar(at_first: str) -> Iterator[Callable[[float, str], None]]:
    """Plain HTML, so that it needs no widgets."""
    from IPython.display import display

    place = display({"text/html": f"<progress></progress> {at_first}"}, raw=True, display_id=True)

    def show(fraction: float, message: str) -> None:
        bar = f'<progress value="{fraction:.3f}"></progress> {escape(message)}'
        place.update({"text/html": bar}, raw=True)

    try:
        yield show
    finally:
        place.update({"text/html": ""}, raw=True)
