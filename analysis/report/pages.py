"""A report as self-contained HTML, and as PDF."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import noto_cjk_sans_otc
import typst

from analysis.report.document import SIMULATED, Block, Chart, Document, Entry, Number, Screen

_TEMPLATES = Path(__file__).parent / "templates"


def to_html(document: Document) -> str:
    """A whole page, which loads nothing."""
    return _template("page.html").render(document=document, simulated_note=SIMULATED)


def to_html_fragment(document: Document) -> str:
    """The sections and their styles, for a page that has its own title and simulated label."""
    return _template("sections.html").render(document=document)


def to_pdf(document: Document) -> bytes:
    details = [table for table in document.tables if table.detail]
    parts: list[tuple[str, Sequence[Block]]] = [
        (section.title, [block for block in section.blocks if block not in details])
        for section in document.sections
    ]
    parts.append(("Appendix: further tables", details))
    # The content goes in as data, so none of it is ever read as markup.
    content = {
        "title": _breakable(document.title),
        "date": document.made_on.timetuple()[:3],
        "simulated": SIMULATED if document.simulated else None,
        "sections": [
            {"title": _breakable(title), "blocks": list(map(_pdf_block, blocks))}
            for title, blocks in parts
            if blocks
        ],
    }
    # Its stubs want the source and the font paths to be of one type.
    return typst.compile(  # type: ignore[misc]
        (_TEMPLATES / "report.typ").read_bytes(),
        font_paths=[Path(noto_cjk_sans_otc.__file__).parent],
        sys_inputs={"report": json.dumps(content)},
    )


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    environment.filters["kind"] = _kind
    return environment.get_template(name)


def _kind(block: Block) -> str:
    return type(block).__name__.lower()


def _pdf_block(block: Block) -> dict[str, Any]:
    if isinstance(block, str):
        return {"kind": _kind(block), "text": _breakable(block, 40)}
    if isinstance(block, Entry):
        texts = {name: _breakable(text, 60) for name, text in asdict(block).items()}
        return {"kind": "entry", "open": block.is_open, **texts}
    if isinstance(block, Screen):
        lines = [(line.kind, [_breakable(p, 60) for p in line.parts]) for line in block.lines]
        return {"kind": "screen", "title": _breakable(block.title), "lines": lines}
    if isinstance(block, Chart):
        return {"kind": "chart", "svg": block.svg, "caption": _breakable(block.caption)}
    return {
        "kind": "table",
        "title": _breakable(block.title),
        "header": [_breakable(title, 14) for title in block.header],
        "numeric": block.numeric,
        "rows": [
            [[_breakable(str(cell)), isinstance(cell, Number) and cell.strong] for cell in row]
            for row in block.display_rows
        ],
        "notes": [_breakable(note, 60) for note in block.notes],
    }


def _breakable(text: str, longest: int = 20) -> str:
    """One line, with places to break inside words that would overrun their column."""
    printable = "".join(
        char if char.isprintable() or char in "\u200c\u200d" else " " for char in text
    )
    # A hash fits its line, and is there to be copied.
    long_word = rf"(\b[0-9a-f]{{64}}\b)|\w{{{longest}}}(?=\w)"
    return re.sub(long_word, lambda found: found[1] or f"{found[0]}\u200b", printable)
