"""Marks in a shown text. Offsets count code points from 0, and `end` is the first one left out."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Self

import pandas as pd
from markupsafe import Markup
from pydantic import (
    Field,
    StrictInt,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from analysis.plan import Outcome
from analysis.stimuli import column_key
from evaluation.design.markup import JINJA
from evaluation.design.questions.base import (
    Fields,
    Posted,
    Prompt,
    Question,
    Unanswered,
    alternatives,
)
from evaluation.design.questions.controls import Option, option_list
from evaluation.design.questions.number import plain_number
from evaluation.design.questions.passages import Stretch, occurrences
from evaluation.design.questions.per_output import part_of
from evaluation.design.settings import Column, Line, Text, sparse
from evaluation.design.wording import fill

MOST_SPANS = 200
_MOST_SIMULATED = 5
# How many characters each end of a mark may be off, where a passage must be marked exactly.
_SLACK = 3
# A start, an end, the category's place, and the text as the browser cut it out.
_SENT = TypeAdapter(list[tuple[StrictInt, StrictInt, StrictInt, str]])
_NUMBERED = re.compile(r"(.+?)\s+#(\d{1,5})")
# spans.js fills in `tools`, and removes `typed` unless a refused answer is in it. The marks that a
# trial starts with are in `typed`, and again in `data-initial` for the script.
_CONTROLS = JINJA.from_string("""\
<div class="spans" data-field="{{ field }}" data-text="{{ text }}" data-most="{{ most }}"\
{% if initial %} data-initial="{{ initial }}"{% endif %}>
<input type="hidden" name="{{ field }}" value="{{ posted.get(field, '') }}">
<div class="tools" hidden>
<p class="muted advice" id="{{ field }}-help">{{ words.mark_how }}
<span class="shortcuts">{{ words.mark_keys }}</span></p>
<div class="toolbar"><p class="selection" role="status" data-none="{{ words.mark_none }}"
 data-first="{{ words.mark_first }}" data-unfinished="{{ words.mark_unfinished }}"
 data-many="{{ too_many }}"></p>
{% for name in categories %}<button type="button" class="quiet" data-category="{{ loop.index0 }}">\
<span>{{ name }}</span>{% if loop.index < 10 %}<kbd aria-hidden="true">{{ loop.index }}</kbd>\
{% endif %}</button>{% endfor %}
<button type="button" class="quiet clear">{{ words.mark_clear }}</button>
<label><input type="checkbox" class="letters"> {{ words.mark_letters }}</label></div>
<ul class="marks" aria-live="polite" data-remove="{{ words.mark_remove }}"></ul></div>
<div class="typed"><p class="muted advice">{{ words.mark_typed }}</p>
{% for name in categories %}{% set box = field ~ "." ~ loop.index %}<label>{{ name }}\
<textarea name="{{ box }}" rows="2" dir="auto">{{ posted.get(box, "") }}</textarea></label>\
{% endfor %}</div></div>""")
_MISSING = Markup('<fieldset class="missing"><legend>{}</legend>{}</fieldset>')

Span = dict[str, Any]


class Spans(Question):
    """Its outcome is the weighted count of the marks. No mark at all is an answer."""

    assets = ("evaluation/spans.css", "evaluation/spans.js")

    of: Column = sparse("output", title="Column whose text is marked")
    categories: list[Line] = sparse(
        ["Error"], min_length=1, max_length=20, description="Or severities. One on each line."
    )
    weights: list[Annotated[float, Field(ge=0, le=1000)]] = sparse(
        [], description="One for each category. Without them, every mark counts 1."
    )
    missing: bool = sparse(False, title="Let raters say that something is missing")
    more_is_better: bool = sparse(False, title="Marks are for what is good, not for errors")
    initial: Text = sparse("", title="Column with the marks that a trial starts with")

    @field_validator("initial")
    @classmethod
    def _as_a_column(cls, name: str) -> str:
        return column_key(name)

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        if len({name.casefold() for name in self.categories}) < len(self.categories):
            raise ValueError("two categories have the same name")
        if self.weights and len(self.weights) != len(self.categories):
            count = len(self.categories)
            raise ValueError(f"give a weight for each of the {count} categories, or for none")
        return self

    @property
    def marked_column(self) -> str:
        return self.of

    @property
    def initial_column(self) -> str:
        return self.initial

    def weight(self, category: str) -> float:
        return self.weights[self.categories.index(category)] if self.weights else 1

    def render(self, prompt: Prompt, posted: Posted) -> Markup:
        initial = []
        if prompt.initial and prompt.field not in posted:
            posted = Posted({k: [v] for k, v in self._written(prompt, prompt.initial).items()})
            initial = sorted(set(self._typed(prompt, posted)))
        html = _CONTROLS.render(
            field=prompt.field,
            initial=json.dumps(initial) if initial else "",
            # As JSON, because an HTML parser changes line breaks.
            text=json.dumps(prompt.marked, ensure_ascii=False),
            most=MOST_SPANS,
            too_many=fill(prompt.words["mark_fewer"], most=MOST_SPANS),
            categories=self.categories,
            words=prompt.words,
            posted=posted,
        )
        return Markup(html) + (self._render_missing(prompt, posted) if self.missing else "")

    def _passage(self, written: str) -> tuple[str | None, list[str]]:
        """Its words, or None for an omission, and the categories that it allows.

        A category and a colon may come first. `missing` stands for an omission.
        """
        name, _, rest = (part.strip() for part in written.partition(":"))
        named = [each for each in self.categories if rest and each.casefold() == name.casefold()]
        words, allowed = (rest, named) if named else (written, self.categories)
        return None if self.missing and words.casefold() == "missing" else words, allowed

    def _passages(self, cell: str) -> list[tuple[str | None, list[str]]]:
        written = alternatives(cell, "|")
        return [self._passage(each) for each in written if not _forbids_others(cell, each)]

    def _written(self, prompt: Prompt, cell: str) -> dict[str, str]:
        """The passages of a cell, as a rater without JavaScript would send them."""
        fields = self._cleared(prompt)
        for words, allowed in self._passages(cell):
            number = self.categories.index(allowed[0]) + 1
            if words is None:
                fields[f"{prompt.field}.missing"] = str(number)
            else:
                box = f"{prompt.field}.{number}"
                fields[box] = f"{fields[box]}\n{' '.join(words.split())}".strip()
        return fields

    def _cleared(self, prompt: Prompt) -> dict[str, str]:
        boxes = [*range(1, len(self.categories) + 1), *["missing"] * self.missing]
        return {f"{prompt.field}.{box}": "" for box in boxes}

    def _render_missing(self, prompt: Prompt, posted: Posted) -> Markup:
        asked = part_of(prompt, "missing", prompt.words["mark_missing"])
        names = [prompt.words["no"], *self.categories]
        options = [Option(str(number), name) for number, name in enumerate(names)]
        chosen = Posted({asked.field: [posted.get(asked.field) or "0"]})
        return _MISSING.format(asked.text, option_list(asked, chosen, options, style="few"))

    def read(self, prompt: Prompt, posted: Posted) -> list[Span]:
        marks = sorted({*self._selected(prompt, posted), *self._typed(prompt, posted)})
        if len(marks) > MOST_SPANS:
            raise Unanswered(fill(prompt.words["mark_fewer"], most=MOST_SPANS))
        spans: list[Span] = [
            {"start": start, "end": end, "category": self.categories[category]}
            | {"text": prompt.marked[start:end]}
            for start, end, category in marks
        ]
        named = {str(number): name for number, name in enumerate(self.categories, start=1)}
        if (missing := posted.get(f"{prompt.field}.missing") or "0") != "0":
            if not self.missing or missing not in named:
                raise Unanswered(prompt.words["choose_one"])
            spans.append({"start": None, "end": None, "category": named[missing], "text": ""})
        return spans

    def _selected(self, prompt: Prompt, posted: Posted) -> Iterator[tuple[int, int, int]]:
        try:
            sent = _SENT.validate_json(posted.get(prompt.field) or "[]")
        except ValidationError:
            raise Unanswered(prompt.words["mark_again"]) from None
        for start, end, category, text in sent:
            fits = 0 <= start < end <= len(prompt.marked) and prompt.marked[start:end] == text
            if not fits or category not in range(len(self.categories)):
                raise Unanswered(prompt.words["mark_again"])
            yield start, end, category

    def _typed(self, prompt: Prompt, posted: Posted) -> Iterator[tuple[int, int, int]]:
        for category in range(len(self.categories)):
            lines = alternatives(posted.get(f"{prompt.field}.{category + 1}", ""), "\n")
            if len(lines) > MOST_SPANS:
                raise Unanswered(fill(prompt.words["mark_fewer"], most=MOST_SPANS))
            for line in lines:
                yield *_only_place(line, prompt), category

    def columns(self, field: str, values: list[Any]) -> dict[str, pd.Series]:
        def column(read: Callable[[list[Span]], Any], dtype: type = float) -> pd.Series:
            return pd.Series([None if each is None else read(each) for each in values], dtype=dtype)

        def count_of(name: str) -> pd.Series:
            return column(lambda spans: sum(span["category"] == name for span in spans))

        def as_json(read: Callable[[Span], Any]) -> pd.Series:
            return column(lambda spans: json.dumps([*map(read, spans)], ensure_ascii=False), object)

        return {
            field: column(lambda spans: sum(self.weight(span["category"]) for span in spans)),
            **{f"{field}.{n}": count_of(name) for n, name in enumerate(self.categories, start=1)},
            # Apart from the words, which the replication archive leaves out.
            f"{field}.spans": as_json(lambda span: [span["start"], span["end"], span["category"]]),
            f"{field}.quotes": as_json(lambda span: span["text"]),
        }

    def outcomes(self, field: str) -> list[Outcome]:
        count = Outcome(
            name=field,
            title=f"{'Weighted marks' if self.weights else 'Marks'}: {self.name}",
            kind="number",
            lower_is_better=not self.more_is_better,
        )
        by_category = [
            count.model_copy(
                update={"name": f"{field}.{n}", "title": f"Marks: {self.name}, “{name}”"}
            )
            for n, name in enumerate(self.categories, start=1)
        ]
        total = count.model_copy(update={"spans": f"{field}.spans"})
        return [total, *(by_category if len(by_category) > 1 else [])]

    def simulate(self, prompt: Prompt, liking: Sequence[float], chance: random.Random) -> Fields:
        share = max(liking) if self.more_is_better else 1 - max(liking)
        words = list(re.finditer(r"\S+", prompt.marked))
        marks = [
            [*word.span(), chance.randrange(len(self.categories)), word[0]]
            for word in chance.sample(words, round(share * min(len(words), _MOST_SIMULATED)))
        ]
        fields: Fields = {**self._cleared(prompt), prompt.field: json.dumps(marks)}
        if self.missing and chance.random() < share / 2:
            fields[f"{prompt.field}.missing"] = str(chance.randint(1, len(self.categories)))
        return fields

    @property
    def answer_format(self) -> str:
        named = [
            f"“{name}”" + f" (weight {plain_number(self.weight(name))})" * bool(self.weights)
            for name in self.categories
        ]
        omissions = " or omissions" * self.missing
        return f"marking any spans{omissions} as {' or '.join(named)}"

    def giving(self, prompt: Prompt, accepted: str) -> Fields:
        return {**self._written(prompt, accepted)}

    def accepts(self, prompt: Prompt, accepted: str) -> Callable[[Any], bool]:
        """Passages with | between them, each of which a mark must touch, or `none`."""
        passages = self._passages(accepted)
        is_exact = len(passages) < len(alternatives(accepted, "|"))
        tests = [
            self._finds(prompt, *each, _is_near if is_exact else _touches) for each in passages
        ]
        most = len(tests) if is_exact else MOST_SPANS + 1
        return lambda spans: len(spans) <= most and all(any(map(test, spans)) for test in tests)

    def _finds(
        self,
        prompt: Prompt,
        words: str | None,
        allowed: list[str],
        fits: Callable[[Span, Stretch], bool],
    ) -> Callable[[Span], bool]:
        if words is None:
            return lambda span: span["category"] in allowed and span["start"] is None
        if not (places := occurrences(words, prompt.marked)):
            raise ValueError(f"{words!r} is not in the column {self.of}")
        return lambda span: (
            span["category"] in allowed
            and span["start"] is not None
            and any(fits(span, place) for place in places)
        )

    def spoken(self, prompt: Prompt, accepted: str) -> str:
        return prompt.words["mark_nothing"] if accepted.strip().casefold() == "none" else accepted


def _touches(span: Span, place: Stretch) -> bool:
    return bool(span["start"] < place[1] and place[0] < span["end"])


def _is_near(span: Span, place: Stretch) -> bool:
    distance = max(abs(span["start"] - place[0]), abs(span["end"] - place[1]))
    return _touches(span, place) and distance <= _SLACK


def _forbids_others(cell: str, passage: str) -> bool:
    return cell.strip().casefold() == "none" or passage.casefold() == "nothing else"


def _only_place(line: str, prompt: Prompt) -> tuple[int, int]:
    """Words that occur several times need a number after them, as in "the #2"."""
    # Longer words cannot be there, and would be slow to look for.
    fits = len(line) <= 4 * len(prompt.marked) + len(" #99999")
    places = occurrences(line, prompt.marked) if fits else []
    if fits and not places and (numbered := _NUMBERED.fullmatch(line)):
        places = occurrences(numbered[1], prompt.marked)[int(numbered[2]) - 1 : int(numbered[2])]
    if len(places) != 1:
        advice = prompt.words["mark_which" if places else "mark_not_found"]
        raise Unanswered(fill(advice, words=line[:200]))
    return places[0]
