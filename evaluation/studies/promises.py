"""Money that a study promises its raters, and that nothing pays by itself."""

import re

from evaluation.design.study import Design
from evaluation.models import Study
from evaluation.studies.recruiting_settings import recruiting_of

_PROMISE = re.compile(r"\b(bonus|bonuses|rewarded)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def unpaid_promises(study: Study) -> list[str]:
    """Warnings that still matter after launch, since the money is owed only then."""
    if study.simulated:
        return []
    recruiting = recruiting_of(study)
    if study.design.bonus and not recruiting.paid:
        choice = "Choose a recruiter, or pay" if study.is_draft else "You must pay"
        return [
            f"Raters are promised a bonus, and a link pays nobody. {choice} it yourself: the "
            "People page's download lists what each person earned."
        ]
    if study.design.bonus or not (promise := _promise_in(study.design, recruiting.description)):
        return []
    if study.is_draft:
        advice = "Add a bonus for right answers, or take the promise out."
    elif recruiting.paid:
        advice = (
            "Pay it on the Payments page or with the command study bonus, from each person's "
            "answers in answers.csv."
        )
    else:
        advice = (
            "Pay it yourself, from each person's answers in answers.csv. If nobody has started, "
            "you can instead make a copy, and add a bonus for right answers to that."
        )
    return [f"Raters are told “{promise}” The study has no bonus rule to pay this. {advice}"]


def _promise_in(design: Design, listing: str) -> str:
    """The first sentence that speaks of extra pay. Only English is understood."""
    texts = [
        *(text for key, text in design.own_words.items() if not key.startswith("bonus_")),
        *design.condition_instructions.values(),
        *(phase.instructions for phase in design.phases),
        *(page.text for page in design.questionnaire_pages),
        listing,
    ]
    return next(filter(_PROMISE.search, _SENTENCE_END.split("\n".join(texts))), "")
