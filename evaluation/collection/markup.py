"""Participants' templates. They are Jinja's, which renders ten times as fast as Django's own."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from django.templatetags.static import static
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from evaluation.collection.display import Piece

# Raw HTML stays text, script links are refused, and an image could load from a third party.
_MARKDOWN = MarkdownIt("js-default").disable("image")
_MARK = Markup('<mark data-strength="{0.strength}">{0.text}</mark>')


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def marked(pieces: Iterable[Piece]) -> Markup:
    return Markup().join(_MARK.format(each) if each.strength else each.text for each in pieces)


@lru_cache(maxsize=4000)
def direction(text: str) -> str:
    """That of most of its letters. A browser's own "auto" looks only at the first."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    lead = kinds["R"] + kinds["AL"] - kinds["L"]
    return "rtl" if lead > 0 else "ltr" if lead < 0 else "auto"


def stimulus_attributes(text: str) -> Markup:
    """For an element that holds what is being judged, which a browser must not translate."""
    return Markup(f'dir="{direction(text)}" translate="no"')


def with_label(text: str, label: str) -> Markup:
    shown = Markup("<bdi {}>{}</bdi>").format(stimulus_attributes(label), label)
    return escape(text).replace("{label}", shown)


TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, auto_reload=False)
TEMPLATES.filters |= {"markdown": markdown, "marked": marked, "stimulus": stimulus_attributes}
TEMPLATES.globals["static"] = cache(static)
