"""The pages of a questionnaire: where each stands, and who gets it."""

import re
from typing import TYPE_CHECKING

from pydantic import Field

from evaluation.design.settings import Line, Settings, Text, must_be_one_of

if TYPE_CHECKING:
    from evaluation.design.study import Design

_SCORE = re.compile(r"\{(right\w*|total)\}")


class QuestionnairePage(Settings):
    ask: list[Line] = Field([], title="Names of its questions", description="One on each line.")
    title: Text = ""
    text: Text = Field("", description="Markdown. {right} and {total} give the person's score.")
    before: Text = Field("", title="Before the phase", description="At the end, if left empty.")
    only_for: list[Line] = Field([], title="Only for the conditions", description="One a line.")

    @property
    def tells_score(self) -> bool:
        return bool(_SCORE.search(self.text))


def pages_for(design: "Design", condition: str, before: str = "") -> list[QuestionnairePage]:
    """Questions that no page names make up the last one."""
    pages = list(design.questionnaire_pages)
    named = {name for page in pages for name in page.ask}
    if rest := [each.name for each in design.questionnaire if each.name not in named]:
        pages.append(QuestionnairePage(ask=rest))
    return [
        page
        for page in pages
        if page.before == before
        and (not page.only_for or condition.casefold() in map(str.casefold, page.only_for))
    ]


def check_pages(design: "Design") -> None:
    asked = [name for page in design.questionnaire_pages for name in page.ask]
    for name in asked:
        must_be_one_of([each.name for each in design.questionnaire], name, "questionnaire question")
        if asked.count(name) > 1:
            raise ValueError(f"The question {name} is asked twice. Add one with another name")
    for page in design.questionnaire_pages:
        _check_page(design, page)


def _check_page(design: "Design", page: QuestionnairePage) -> None:
    if not (page.ask or page.text):
        raise ValueError("A page of the questionnaire needs a question or a text")
    if page.before:
        starts = [design.all_phases[run[0]].name for run in design.runs]
        must_be_one_of(starts, page.before, "phase")
    if page.only_for and not design.between:
        raise ValueError("A page can be only for some conditions only with between = true")
    for name in page.only_for if design.conditions else ():
        must_be_one_of(map(str.casefold, design.conditions), name.casefold(), "condition")
    if page.tells_score and page.before:
        raise ValueError("Only a page at the end can give a person's score")
    questions = design.screens[design.analysed_phases[-1]].questions.values()
    known = ["total", "right", *(f"right_{each.name}" for each in questions)]
    for name in _SCORE.findall(page.text):
        must_be_one_of(known, name, "score")
