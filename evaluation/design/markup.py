"""Turning texts into HTML for raters. Whatever a researcher or a stimulus supplies stays text."""

import unicodedata
from collections import Counter
from functools import lru_cache

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

# Raw HTML stays text, script links are refused, and an image could load from a third party.
_MARKDOWN = MarkdownIt("js-default").disable("image")


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


@lru_cache(maxsize=4000)
def direction(text: str) -> str:
    """That of most of its letters. A browser's own "auto" looks only at the first."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    lead = kinds["R"] + kinds["AL"] - kinds["L"]
    return "rtl" if lead > 0 else "ltr" if lead < 0 else "auto"


def stimulus_attributes(text: str) -> Markup:
    """For an element that holds what is being judged, which a browser must not translate."""
    return Markup(f'dir="{direction(text)}" translate="no"')


def verbatim(text: str) -> Markup:
    return Markup("<bdi {}>{}</bdi>").format(stimulus_attributes(text), text)


@lru_cache(maxsize=1000, typed=True)
def with_label(text: str, label: str) -> Markup:
    return escape(text).replace("{label}", verbatim(label))


# Jinja renders ten times as fast as Django's own templates.
JINJA = Environment(autoescape=True, auto_reload=False)
JINJA.filters |= {"markdown": markdown, "stimulus": stimulus_attributes}
