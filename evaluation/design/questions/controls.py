"""Controls that several kinds of question share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from evaluation.design.markup import JINJA
from evaluation.design.questions.base import Posted, Prompt, Unanswered


class Option(NamedTuple):
    value: str
    text: str
    # The number key that chooses it, if any.
    key: str = ""


_OPTIONS = JINJA.from_string(
    '<div class="choices{{ style }}">{% for value, text, key in options %}'
    '<div class="option"><label><input type="{{ type }}" name="{{ field }}" value="{{ value }}"'
    '{% if key %} data-key="{{ key }}"{% endif %}{% if required %} required{% endif %}'
    "{% if value in chosen %} checked{% endif %}>{{ text }}</label>"
    '{% if key and keys_apart and key != text|striptags %}<kbd aria-hidden="true">{{ key }}</kbd>'
    "{% endif %}</div>{% endfor %}</div>"
)


def option_list(
    prompt: Prompt,
    posted: Posted,
    options: Sequence[Option],
    *,
    style: str = "",
    many: bool = False,
) -> Markup:
    chosen, required = tuple(posted.getlist(prompt.field)), prompt.question.required
    # Markup equals the same plain text, so the types are part of what the cache compares.
    kinds = tuple(type(option.text) for option in options)
    return _option_list(prompt.field, tuple(options), chosen, required, style, many, kinds)


@lru_cache(maxsize=512)
def _option_list(
    field: str,
    options: tuple[Option, ...],
    chosen: tuple[str, ...],
    required: bool,
    style: str,
    many: bool,
    kinds: tuple[type, ...],
) -> Markup:
    html = _OPTIONS.render(
        field=field,
        options=options,
        chosen=chosen,
        required=required and not many,
        type="checkbox" if many else "radio",
        style=f" {style}" if style else "",
        keys_apart=not style,
    )
    return Markup(html)


def chosen_option(prompt: Prompt, posted: Posted, values: Sequence[str]) -> str | None:
    given = posted.get(prompt.field, "")
    if given in values:
        return given
    if given or prompt.question.required:
        raise Unanswered(prompt.words["choose_one"])
    return None


def scale_ends(prompt: Prompt, *words: str) -> Markup:
    return _scale_ends(prompt.field, *words)


@lru_cache(maxsize=512, typed=True)
def _scale_ends(field: str, *words: str) -> Markup:
    spans = Markup(" ").join(Markup("<span>{}</span>").format(each) for each in words)
    return Markup('<p class="ends muted" id="{}-ends">{}</p>').format(field, spans)


def place_of(liking: float, count: int) -> int:
    """Which of `count` equal stretches from 0 to 1 holds a liking."""
    return min(count - 1, int(liking * count))
