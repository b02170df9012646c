"""Participants' templates. They are Jinja's, which renders ten times as fast as Django's own."""

from collections.abc import Iterable
from functools import cache, lru_cache

from django.templatetags.static import static
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from evaluation.participants.display import Piece

# Raw HTML stays text, script links are refused, and an image could load from a third party.
_MARKDOWN = MarkdownIt("js-default").disable("image")
_MARK = Markup('<mark data-strength="{0.strength}">{0.text}</mark>')


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def marked(pieces: Iterable[Piece]) -> Markup:
    return Markup().join(_MARK.format(each) if each.strength else each.text for each in pieces)


TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, auto_reload=False)
TEMPLATES.filters |= {"markdown": markdown, "marked": marked}
TEMPLATES.globals["static"] = cache(static)
