import math
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from analysis.errors import InputError
from analysis.stimuli import explanation_content
from evaluation.design.formats.base import Format

# Stretches of a text, each with its weight. Together they make up the whole text.
Spans = Sequence[Sequence[Any]]

# Without their document, highlights become a list as long as the KW-ATTN paper's.
LISTED = 6
# Lighter weights, as a share of the document's heaviest, are not marked.
FAINTEST = 0.1
STRENGTHS = 3
_MARK = Markup('<mark data-strength="{}">{}</mark>')


class Highlights(Format):
    legend = "legend"
    uses = ("of",)

    def read(self, cell: str, source: str) -> Spans:
        content = explanation_content(cell, source)
        if "highlights" not in content:
            raise InputError('highlights are weighted tokens, like [["oven", 0.6], ["dog", -0.2]].')
        return list(content["highlights"])

    def render(self, value: Spans) -> Markup:
        return Markup().join(
            _MARK.format(strength, text) if strength else text
            for text, strength in _strengths(value)
        )

    def plain(self, value: Spans) -> str:
        return "".join(text for text, _ in value)


def strongest(spans: Spans) -> Spans:
    """The heaviest few, with commas between them, for a rater who may not see the document."""
    heaviest_first = sorted(spans, key=lambda span: -abs(span[1]))
    listed: dict[str, Sequence[Any]] = {}
    for span, (text, strength) in zip(heaviest_first, _strengths(heaviest_first), strict=True):
        if strength:
            listed.setdefault(text.casefold(), span)
    return [each for span in list(listed.values())[:LISTED] for each in ((", ", 0), span)][1:]


def _strengths(spans: Spans) -> list[tuple[str, int]]:
    """From -3 (strongly against the label) to 3. Zero is plain text."""
    heaviest = max((abs(weight) for _, weight in spans), default=0) or 1
    return [(text, _strength(weight / heaviest)) for text, weight in spans]


def _strength(share: float) -> int:
    if abs(share) < FAINTEST:
        return 0
    return int(math.copysign(math.ceil(abs(share) * STRENGTHS), share))
