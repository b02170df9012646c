"""Where each setting stands on the page. One that no card names goes under More settings."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from evaluation.admin.builder.controls import default_of
from evaluation.admin.builder.form import StudyForm
from evaluation.design.study import Design


@dataclass(frozen=True)
class Card:
    title: str
    # A name may end in *, for every field that begins so and has no other card.
    names: str
    note: str = ""
    folded: bool = False


_SET_BY_DEFAULT = {name for name, each in Design.model_fields.items() if default_of(each)}
_MORE = Card("More settings", "lease_minutes seed in_order", folded=True)
STEPS = {
    "stimuli": (
        "Stimuli",
        [
            Card("The study", "name task"),
            Card("What is compared", "conditions baseline at_once pairs skip_incomplete"),
            Card("Factors that the conditions cross", "factors", folded=True),
        ],
    ),
    "screen": (
        "Screen and questions",
        [
            Card("What each trial shows", "show_document foil_share show"),
            Card("Questions on every trial", "word_question ties questions confidence"),
            Card(
                "What a condition leaves out",
                "hide-*",
                "A control condition may go without some of the parts.",
                folded=True,
            ),
            Card(
                "Phases",
                "phases",
                "Teach first and test later, or ask before and after advice. A phase without "
                "parts or questions of its own uses those above.",
                folded=True,
            ),
            Card(
                "Comprehension check",
                "comprehension",
                "Asked after the instructions. People have two tries.",
                folded=True,
            ),
            Card("Questionnaire at the end", "questionnaire questionnaire_pages", folded=True),
        ],
    ),
    "people": (
        "People and cost",
        [
            Card("Size", "sample_items raters answer_budget block_size between"),
            Card("Waves and stopping early", "waves futility"),
            Card("Analysis plan", "main_outcome family equivalence_margin"),
            Card(
                "Practice and quality",
                "practice checks checks_to_fail exclude_when min_seconds signs keep_out",
                folded=True,
            ),
            Card("A bonus for right answers", "bonus", folded=True),
            _MORE,
        ],
    ),
    "consent": (
        "Consent",
        [
            Card("Before they start", "word_title word_consent"),
            Card("Instructions", "word_instructions condition_instructions-* word_debrief"),
            Card(
                "Ethics and sensitive texts",
                "sensitive ethics_approval content_warning support_contacts",
                folded=True,
            ),
            Card("Language and all other wording", "language word_*", folded=True),
        ],
    ),
    "review": ("Review", []),
}


@dataclass
class Step:
    key: str
    title: str
    # Each card with its entries, and whether it stands open.
    cards: list[tuple[Card, list[dict[str, Any]], bool]] = field(default_factory=list)
    # Each is the id of a place on the page, that place in words, and the message.
    faults: list[tuple[str, str, str]] = field(default_factory=list)


def steps_of(form: StudyForm) -> list[Step]:
    """A folded card stands open if it holds a fault, or a setting that is off by default."""
    cards = [card for _, cards in STEPS.values() for card in cards]
    names = [name for card in cards for name in card.names.split()]
    rest = [name for name in (*form.fields, *form.lists) if name not in names]
    placed = {
        card: [
            name
            for pattern in card.names.split()
            for name in (rest if "*" in pattern else [pattern])
            if fnmatchcase(name, pattern)
        ]
        for card in cards
    }
    placed[_MORE] += [name for name in rest if not any(name in each for each in placed.values())]
    faults, steps = list(form.faults()), []
    for key, (title, cards) in STEPS.items():
        steps.append(step := Step(key, title))
        for card in cards:
            own = [
                (at, ", ".join(place), text) for n, at, place, text in faults if n in placed[card]
            ]
            is_used = any(
                form.values.get(name) and name not in _SET_BY_DEFAULT for name in placed[card]
            )
            entries = [_entry(form, name) for name in placed[card]]
            step.cards.append((card, entries, bool(own or is_used)))
            step.faults += own
    return steps


def _entry(form: StudyForm, name: str) -> dict[str, Any]:
    if name in form.lists:
        return {"rows": form.lists[name]}
    return {"field": form[name], "idle": form.is_idle(name)}
