"""A study's pages as text for a model, and its reply as the form that a rater would post.

Both go through the code that serves raters, so a model is as blind as they are.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile
from typing import Any

from bs4 import BeautifulSoup, Tag

from evaluation.collection.forms import StepForm
from evaluation.collection.pages import Pages
from evaluation.collection.sittings import Step, make_sitting, stored_trials
from evaluation.design.formats import MEDIA_FORMATS
from evaluation.design.questions.base import Posted, Unanswered
from evaluation.errors import Refused
from evaluation.models import Study, Trial
from evaluation.reports.pack.screens import UNSEEN, transcript
from hits.chat import Message

_FOR_PEOPLE_ONLY = f"{UNSEEN}, kbd, .progress, .buttons, .withdraw, .reminder > summary"
_HIGHLIGHTS = "Here, underlined words are in brackets: +1 to +3 is solid, and -1 to -3 is dashed."
_HOW_TO_REPLY = "Reply with only a JSON object, which has your answer under each of these keys: {}."


def require_judgeable(study: Study) -> None:
    design = study.design
    if study.sensitive:
        raise Refused("This study's texts are sensitive, so they are never sent to a model.")
    if study.is_draft:
        raise Refused(
            "A model takes the screens that were fixed at launch. Launch the study first."
        )
    if len(design.analysed_phases) > 1 or not all(phase.asks for phase in design.all_phases):
        raise Refused(
            "In this study, answers depend on what earlier phases showed. A model gets each "
            "screen by itself, so it would not be doing the raters' task."
        )
    screen = design.screens[design.analysed_phases[0]]
    if any(part.format in MEDIA_FORMATS for part in screen.parts):
        raise Refused("A model is sent only text, and this study shows images or recordings.")
    if any(question.marked_column for question in screen.questions.values()):
        raise Refused("A model cannot mark spans of a text, which this study asks for.")


@dataclass
class Blank:
    """One form field, which the model fills in under a neutral key."""

    name: str
    key: str
    control: Tag
    # By each option's words, the value that a browser would send.
    options: dict[str, str] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return str(self.control.get("type", "text"))

    @property
    def is_optional(self) -> bool:
        return self.kind != "checkbox" and not self.control.has_attr("required")

    @property
    def wanted(self) -> str:
        options = ", ".join(json.dumps(text, ensure_ascii=False) for text in self.options)
        limits = {"min": "from", "max": "up to", "step": "in steps of"}
        given = {words: self.control.get(name, "any") for name, words in limits.items()}
        number = " ".join(["a number", *(f"{w} {n}" for w, n in given.items() if n != "any")])
        kinds = {"radio": f"one of {options}", "checkbox": f"a list of any of {options}"}
        what = (kinds | {"number": number}).get(self.kind, "your text")
        return f'[Answer "{self.key}": {what}{", or null" * self.is_optional}]'

    @property
    def schema(self) -> dict[str, Any]:
        option = {"type": "string", "enum": list(self.options)}
        shapes: dict[str, dict[str, Any]] = {
            "radio": option,
            "checkbox": {"type": "array", "items": option},
            "number": {"type": "number"},
        }
        shape = shapes.get(self.kind, {"type": "string"})
        return {"anyOf": [shape, {"type": "null"}]} if self.is_optional else shape

    def posted(self, given: Any) -> list[str]:
        answers = given if isinstance(given, list) else [] if given is None else [given]
        if len(answers) > 1 and self.kind != "checkbox":
            raise Unanswered(f'"{self.key}": Give one answer.')
        values = {text.casefold(): value for text, value in self.options.items()}
        # An escape in JSON can spell half a character, which no browser could send.
        texts = [str(each).encode(errors="replace").decode().strip() for each in answers]
        return [self.options.get(text) or values.get(text.casefold(), text) for text in texts]


@dataclass
class JudgeScreen:
    study: Study
    step: Step
    instructions: str

    @property
    def trial_ids(self) -> list[int]:
        return [trial.id for trial in self.step.trials if trial.role == Trial.Role.REAL]

    @cached_property
    def _page(self) -> tuple[str, list[Blank]]:
        page = _rendered(self.study, self.step)
        blanks = _take_out_controls(page)
        notes = [_HIGHLIGHTS] * bool(page.select("mark[data-strength]"))
        notes.append(_HOW_TO_REPLY.format(", ".join(f'"{blank.key}"' for blank in blanks)))
        return "\n\n".join([_text(page), *notes]), blanks

    @property
    def messages(self) -> list[Message]:
        return [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self._page[0]},
        ]

    @property
    def schema(self) -> dict[str, Any]:
        shapes = {blank.key: blank.schema for blank in self._page[1]}
        exactly = {"required": list(shapes), "additionalProperties": False}
        return {"type": "object", "properties": shapes, **exactly}

    def read(self, reply: str) -> dict[int, dict[str, Any]]:
        """The values to store for each trial. Raises Unanswered, with advice for the model."""
        blanks = self._page[1]
        given = _last_object(reply)
        if missing := [blank.key for blank in blanks if blank.key not in given]:
            raise Unanswered(f"The reply has no JSON object with {json.dumps(missing[0])}.")
        posted = Posted({blank.name: blank.posted(given[blank.key]) for blank in blanks})
        for name in [name for name, values in posted.lists() if not values]:
            del posted[name]
        form = StepForm(posted, study=self.study, step=self.step)
        for name, advice in form.errors.items():
            keys = [f'"{b.key}"' for b in blanks if name in (b.name, b.name.rpartition(".")[0])]
            raise Unanswered(f"{', '.join(keys)}: {advice}")
        ids = [trial.id for trial in self.step.trials]
        return dict(zip(ids, self.step.by_trial(form.values), strict=True))


def distinct_trials(study: Study) -> dict[int, int]:
    """With its block, the first trial that shows each item, label and order of conditions."""
    real = Trial.objects.filter(block__study=study, role=Trial.Role.REAL)
    rows = real.order_by("block__number", "position", "slots__side").values_list(
        "pk", "block", "shown_label", "slots__stimulus"
    )
    firsts: dict[tuple[str, tuple[int, ...]], tuple[int, int]] = {}
    for (pk, block, label), sides in groupby(rows.iterator(), lambda row: row[:3]):
        firsts.setdefault((label, tuple(side[3] for side in sides)), (pk, block))
    return dict(firsts.values())


def judge_screens(study: Study, trials: dict[int, int]) -> Iterator[JudgeScreen]:
    """The pages that show `distinct_trials`, in the order of the study's blocks."""
    for block in dict.fromkeys(trials.values()):
        steps = make_sitting(study, stored_trials(block)).steps
        # A later page of instructions can speak of a score, which a model does not have.
        before = takewhile(lambda step: not _is_real(step), steps)
        pages = [step for step in before if step.page == "instructions"]
        instructions = "\n\n".join(_text(_rendered(study, step)) for step in pages)
        for step in filter(_is_real, steps):
            if any(trial.id in trials for trial in step.trials):
                yield JudgeScreen(study, step, instructions)


def _is_real(step: Step) -> bool:
    return step.page == "trial" and any(each.role == Trial.Role.REAL for each in step.trials)


def _rendered(study: Study, step: Step) -> BeautifulSoup:
    response = Pages(study).step(step, 0, StepForm(None, study=study, step=step))
    page = BeautifulSoup(response.content, "html.parser")
    for element in page.select(f"{_FOR_PEOPLE_ONLY}, [type=range]"):
        element.extract()
    for reminder in page.select("details"):
        reminder.name = "div"
    return page


def _take_out_controls(page: BeautifulSoup) -> list[Blank]:
    """Each field's controls give way to a line that says how to answer it."""
    blanks: dict[str, Blank] = {}
    for control in page.select("#step input[name], #step textarea[name]"):
        name = str(control["name"])
        blank = blanks.setdefault(name, Blank(name, f"q{len(blanks) + 1}", control))
        if blank.kind in ("radio", "checkbox") and control.parent:
            blank.options[" ".join(control.parent.get_text().split())] = str(control["value"])
    for blank in blanks.values():
        line = page.new_tag("p")
        line.string = blank.wanted
        (blank.control.find_parent(class_="choices") or blank.control).replace_with(line)
    for rest in page.select(".choices"):
        rest.extract()
    return list(blanks.values())


def _text(page: BeautifulSoup) -> str:
    lines = [
        f"\n{text}{':' * (line.kind == 'label')}" if line.kind in ("heading", "label") else text
        for line in transcript(str(page))
        for text in line.parts
    ]
    return "\n".join(lines).strip()


def _last_object(reply: str) -> dict[str, Any]:
    """A model may think aloud first, or put its answer in a code block."""
    found: dict[str, Any] = {}
    decoder, start = json.JSONDecoder(), reply.find("{")
    while start >= 0:
        try:
            found, end = decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            end = start + 1
        start = reply.find("{", end)
    return found
