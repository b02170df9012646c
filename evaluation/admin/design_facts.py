"""A design in words, for a study's page and for the last step of its form."""

from typing import Any

from evaluation.design.flags import FLAGS
from evaluation.design.screens import OTHERS, Phase, Screen
from evaluation.design.study import Design
from evaluation.models import Study


def design_facts(study: Study) -> dict[str, Any]:
    """For parts/design_facts.html. The study need not be saved."""
    design = study.design
    return {
        "study": study,
        "compared": study.explanations.conditions.filter(name__in=design.conditions),
        "screens": [
            {"phase": phase, "trials": _trials(phase), "parts": screen.parts}
            | {"questions": _questions(design, screen)}
            for phase, screen in zip(design.all_phases, design.screens, strict=True)
        ],
        "rules": [FLAGS[flag] for flag in design.exclude_when],
    }


def _trials(phase: Phase) -> str:
    if phase.follows:
        source = "Each item again, straight after its trial in the phase before"
    elif phase.items == OTHERS:
        source = f"{phase.trials} of the items outside the person's block"
    elif phase.items:
        source = f"{phase.trials} of the rows with the role {phase.items}"
    else:
        source = "The person's own block"
    return source + ", with feedback" * phase.feedback


def _questions(design: Design, screen: Screen) -> list[tuple[str, str]]:
    """The task's own question goes without its label and answers, which only a trial knows."""
    return [
        (
            question.text.replace("{label}", "[the item's label]"),
            "" if field == design.preset.field else question.answer_format,
        )
        for field, question in screen.questions.items()
    ]
