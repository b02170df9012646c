"""Whether a design's settings agree with each other. Each check raises a ValueError."""

from typing import TYPE_CHECKING

from evaluation.design.flags import RULE_FLAGS, SIGNS
from evaluation.design.outcomes import CONFIDENCE_FIELD, design_outcomes
from evaluation.design.questionnaire import check_pages
from evaluation.design.questions.base import Question
from evaluation.design.screens import by_field
from evaluation.design.settings import must_be_one_of
from evaluation.design.sides import check_questions_fit, check_sides
from evaluation.design.wording import check_wording

if TYPE_CHECKING:
    from evaluation.design.study import Design


def check_settings(design: "Design") -> None:
    for flag in design.exclude_when:
        if flag in SIGNS:
            raise ValueError(f"The flag {flag} only informs, so take it out of exclude_when")
        must_be_one_of(RULE_FLAGS, flag, "flag")
    for key, text in design.wording.items():
        must_be_one_of(design.default_words, key, "wording")
        check_wording(key, text, design.default_words[key])
    if design.foil_share and not design.preset.takes_foils:
        raise ValueError(f"A {design.task} study shows no false topics, so set foil_share to 0")
    check_sides(design)
    if "failed_checks" in design.exclude_when and not design.checks:
        raise ValueError("Nobody can fail attention checks while there are none. Add some")
    if design.bonus and not design.preset.needs_labels:
        raise ValueError(f"A {design.task} study has no right answers to pay a bonus for")
    if design.factors and design.preset.sides != 1:
        raise ValueError("Factors need a task that shows one stimulus at a time")
    if len({factor.name for factor in design.factors}) < len(design.factors):
        raise ValueError("Two factors have the same name")
    if design.condition_instructions and not design.between:
        raise ValueError("A condition can have its own instructions only with between = true")
    if design.sample_items and design.page_column:
        raise ValueError("sample_items would split the items that share a page. Use them all")
    _check_questions(design)
    _check_phases(design)
    check_pages(design)


def _check_questions(design: "Design") -> None:
    on_trials = [design.questions, *(phase.questions for phase in design.phases)]
    for questions in (*on_trials, design.questionnaire):
        if len(by_field(questions)) < len(questions):
            raise ValueError("Two questions have the same name")
    check_questions_fit(design)
    for phase, screen in zip(design.all_phases, design.screens, strict=True):
        if phase.asks and not screen.questions.keys() - {CONFIDENCE_FIELD}:
            raise ValueError(f"A {design.task} study needs a question. Add one ([[questions]])")


def _check_phases(design: "Design") -> None:
    if len({phase.name for phase in design.phases}) < len(design.phases):
        raise ValueError("Two phases have the same name")
    if not design.analysed_phases:
        raise ValueError("At least one phase must ask about the person's own block of items")
    if any(phase.pass_mark for phase in design.phases[design.analysed_phases[0] :]):
        raise ValueError("A phase with a pass mark must come before the person's own block")
    for before, phase in zip([None, *design.phases], design.phases, strict=False):
        same_items = before and (before.items, before.trials) == (phase.items, phase.trials)
        if phase.follows and before and before.pass_mark:
            raise ValueError(f"Move the pass mark to {phase.name}, which follows its phase")
        if phase.follows and phase.pass_mark and before and before.may_skip:
            raise ValueError(f"The phase {phase.name} has a pass mark, so it cannot be skipped")
        if phase.follows and not same_items:
            raise ValueError(f"The phase {phase.name} can only follow one on the same items")
        if phase.follows and before and (phase.shares_pages or before.shares_pages):
            raise ValueError(f"The phase {phase.name} follows trial by trial, so remove per_page")
    if len({phase.page_column for phase in design.phases if not phase.items} - {""}) > 1:
        raise ValueError("Phases on the person's own block must name the same column in per_page")
    asked: dict[str, Question] = {}
    for field, question in (each for s in design.screens for each in s.questions.items()):
        if asked.setdefault(field, question).answer_format != question.answer_format:
            raise ValueError(f"The question {question.name} has other answers in another phase")


def chosen_outcome(design: "Design") -> str:
    names = [outcome.name for outcome in design_outcomes(design, every=True)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"Two outcomes would be called {twice}. Rename a question")
    if not design.main_outcome:
        return design.preset.main_outcome if design.preset.main_outcome in names else names[0]
    # A question's own name will do.
    spellings = {name.casefold().removeprefix("q_"): name for name in reversed(names)}
    spellings |= {name.casefold(): name for name in names}
    chosen = design.main_outcome
    chosen = chosen if chosen in names else spellings.get(chosen.casefold(), chosen)
    must_be_one_of(names, chosen, f"{design.task} outcome")
    return chosen
