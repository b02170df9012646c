"""The pages that raters saw, made by the code that served them, and their words for a paper."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement
from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.utils.text import slugify

from analysis.report.document import Block, Line, Screen, Section
from evaluation.collection.forms import StepForm
from evaluation.collection.pages import Pages
from evaluation.collection.sittings import Step, make_sitting, stored_trials
from evaluation.design.questions.base import Question
from evaluation.models import Participation, Study, Trial
from evaluation.studies.planning import PlannedTrial
from hits.recruiter import Exit

UNSEEN = "script, noscript, [hidden], [type=hidden], aside.banner"
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6", "legend"]
_BLOCKS = [*_HEADINGS, "div", "p", "dl", "dt", "dd", "form", "fieldset", "section", "details"]
_BLOCKS += ["summary", "ul", "ol", "li", "pre", "blockquote", "table", "thead", "tbody", "tr"]
_STAND_INS = {
    "textarea": "(A box for text)",
    "[type=range]": "(A slider)",
    "[type=number], [type=text]": "(A box to type in)",
}
# Their addresses lead nowhere outside the site.
_MEDIA_STAND_INS = {"img": "(An image)", "audio": "(A recording)"}
_TITLES = {
    "instructions": "Instructions",
    "comprehension": "Comprehension check",
    "questionnaire": "Questionnaire",
}


@dataclass(frozen=True)
class RaterPage:
    number: int
    title: str
    html: str
    withheld: bool = False
    # On a trial that is analysed: by form field, each question and the HTML of its controls.
    questions: dict[str, tuple[Question, str]] = field(default_factory=dict)

    @property
    def filename(self) -> str:
        return f"{self.number:02}-{slugify(self.title)[:50]}.html"


def rater_pages(study: Study) -> list[RaterPage]:
    """One page of each kind, and enough trials to show every condition in every phase."""
    pages = Pages(study)
    found = [RaterPage(1, "Consent", _standalone(pages.consent()))]
    for title, step, is_analysed in _examples(study):
        form = StepForm(None, study=study, step=step)
        prefix = step.prefixes[0] if step.trials else ""
        asked = {
            prompt.field.removeprefix(prefix): (prompt.question, str(html))
            for prompt, html, _ in form.question_groups()[0]
        }
        withheld = study.sensitive and step.trial is not None
        html = _standalone(pages.step(step, 0, form))
        found.append(RaterPage(len(found) + 1, title, html, withheld, asked if is_analysed else {}))
    last = _standalone(pages.finished(Exit("EXAMPLE")))
    return [*found, RaterPage(len(found) + 1, "The last page", last)]


def screens_section(study: Study, shown: list[RaterPage]) -> Section:
    blocks: list[Block] = [
        "These are the words of the pages that raters saw, with an example of each kind of trial. "
        "Raters did not see the titles here, nor any condition's name."
    ]
    if any(page.withheld for page in shown):
        blocks.append("The study's texts are sensitive, so its trials are left out.")
    elif any("<mark" in page.html for page in shown):
        blocks.append("A highlight is written in brackets, with its strength from −3 to +3.")
    blocks += [Screen(page.title, transcript(page.html)) for page in shown if not page.withheld]
    return Section("Instructions and screens", blocks)


def option_texts(controls: Tag) -> list[str]:
    for key in controls.select("kbd"):
        key.decompose()
    return [_words(each) for each in controls.select("label:has([type=radio], [type=checkbox])")]


def _examples(study: Study) -> list[tuple[str, Step, bool]]:
    """Each with its title, and whether its answers are analysed."""
    titles = dict(study.conditions.values_list("name", "title"))
    seen: set[object] = set()
    found: list[tuple[str, Step, bool]] = []
    for block in _covering_blocks(study):
        trials = dict(stored_trials(block))
        for step in make_sitting(study, list(trials.items())).steps:
            on_page = [trials[each.id] for each in step.trials]
            real = [each for each in on_page if each.role == Trial.Role.REAL]
            trial = next(iter(real or on_page), None)
            is_real = trial is not None and trial.role == Trial.Role.REAL and step.page == "trial"
            asked = step.questionnaire and tuple(step.questionnaire.ask)
            kind = (step.page, asked, trial and (trial.role, trial.phase))
            variants = trial.conditions if trial and is_real else [step.instructions]
            # A feedback page needs an answer to speak of, and otherwise repeats its trial.
            if step.page != "feedback" and (new := {(kind, each) for each in variants} - seen):
                seen |= new
                found.append((_title(study, step, trial, titles), step, is_real))
    return sorted(found, key=lambda each: each[1].stage == Participation.Stage.QUESTIONNAIRE)


def _covering_blocks(study: Study) -> list[int]:
    real = Trial.objects.filter(block__study=study, role=Trial.Role.REAL).order_by("pk")
    firsts = (
        real.filter(stimuli__condition=condition).values_list("block", flat=True).first()
        for condition in study.conditions.all()
    )
    return sorted({block for block in firsts if block})


def _title(study: Study, step: Step, trial: PlannedTrial | None, titles: dict[str, str]) -> str:
    if trial is None:
        return _TITLES.get(step.page, step.page.capitalize())
    phases = study.design.phases
    phase = f", in the phase “{phases[trial.phase].name}”" if phases else ""
    if trial.role == Trial.Role.REAL:
        return f"A trial with {' and '.join(titles[name] for name in trial.conditions)}{phase}"
    roles = {
        Trial.Role.PRACTICE.value: "A practice trial",
        Trial.Role.CHECK.value: "An attention check",
    }
    return roles.get(trial.role, "An example") + phase


def _standalone(response: HttpResponse) -> str:
    """With its style inside it, and without scripts or anything that a form would send."""
    page = BeautifulSoup(response.content, "html.parser")
    for element in page.select(f"{UNSEEN}, link[rel=stylesheet]"):
        element.extract()
    for selector, words in _MEDIA_STAND_INS.items():
        for element in page.select(selector):
            element.replace_with(words)
    style = page.new_tag("style")
    style.string = _with_imports("evaluation/participant.css")
    page.select("head")[0].append(style)
    return str(page)


def _with_imports(name: str) -> str:
    path = Path(str(finders.find(name)))
    return "".join(
        path.with_name(line.split('"')[1]).read_text("utf-8")
        if line.startswith("@import")
        else line
        for line in path.read_text("utf-8").splitlines(keepends=True)
    )


def transcript(html: str) -> list[Line]:
    main = BeautifulSoup(html, "html.parser").select("main")[0]
    for element in main.select("kbd, progress, .shortcuts, details > :not(summary)"):
        element.extract()
    for mark in main.select("mark[data-strength]"):
        mark.replace_with(f"[{mark.get_text()} {int(str(mark['data-strength'])):+}]")
    for selector, words in _STAND_INS.items():
        for element in main.select(selector):
            element.replace_with(f" {words} ")
    for item in main.select("li"):
        is_numbered = item.parent is not None and item.parent.name == "ol"
        place = len(item.find_previous_siblings("li")) + 1
        (item.p or item).insert(0, f"{place}. " if is_numbered else "• ")
    return [line for line in _lines(main) if any(line.parts)]


def _lines(element: Tag) -> Iterator[Line]:
    classes = element.get_attribute_list("class")
    if "choices" in classes:
        yield Line("options", option_texts(element))
    elif "buttons" in classes:
        yield Line("options", [_words(each) for each in element.select("button, a")])
    elif "ends" in classes:
        yield Line("aside", [" … ".join(filter(None, map(_words, element.select("span"))))])
    elif element.name == "pre":
        yield from (Line("text", [line.rstrip()]) for line in element.get_text().splitlines())
    elif element.name == "tr":
        yield Line("text", [" | ".join(map(_words, element.select("th, td")))])
    elif element.name in _HEADINGS or element.name == "dt":
        yield Line("label" if element.name == "dt" else "heading", [_words(element)])
    else:
        for is_block, run in groupby(element.children, _is_block):
            if is_block:
                yield from (line for each in run if isinstance(each, Tag) for line in _lines(each))
                continue
            text = "".join(each.get_text() for each in run)
            # Stimuli keep their line breaks, and the researcher's paragraphs do not.
            for line in text.splitlines() if element.name == "dd" else [text]:
                yield Line("aside" if "muted" in classes else "text", [" ".join(line.split())])


def _is_block(element: PageElement) -> bool:
    return isinstance(element, Tag) and element.name in _BLOCKS


def _words(element: Tag) -> str:
    return " ".join(element.get_text().split())
