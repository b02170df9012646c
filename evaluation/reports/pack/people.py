"""Who the raters were, how they were found, and what they were paid."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import mean, median
from typing import Any

from analysis.report.document import Cell, Table, count, share
from evaluation.design.questions.base import Question
from evaluation.design.screens import by_field
from evaluation.models import Participation, Study
from evaluation.recruiting.accounts import MoneySummary, money_summary
from evaluation.recruiting.demographics import FROM_RECRUITER
from evaluation.studies.recruiting_settings import paid_recruitment, recruiting_of
from hits.recruiter import Audience

# A rarer answer could identify someone.
FEWEST_SHOWN = 3


@dataclass
class People:
    study: Study
    # The pseudonyms of those who count.
    workers: set[str]

    @cached_property
    def money(self) -> MoneySummary | None:
        return money_summary(self.study)

    @property
    def recruitment(self) -> str:
        settings = recruiting_of(self.study)
        if self.study.simulated:
            return "The raters were simulated."
        if settings.paid:
            return f"Raters were recruited through {settings.label}."
        return (
            f"Raters came by {'personal invitation links' if settings.invitations else 'a link'}."
        )

    @property
    def pay(self) -> str:
        """Empty where the platform paid nobody, since someone else may have."""
        if not (money := self.money) or money.simulated:
            return ""
        offer = (
            f"They were offered {money.reward} for an expected {money.expected_minutes} minutes."
        )
        if not money.hourly:
            return offer
        owed = f" People still to be paid: {money.owed_people:,}." * bool(money.owed_people)
        return (
            f"{offer} The median sitting took {money.median_minutes:.1f} minutes, which makes "
            f"{money.hourly} an hour before any bonus. In all, {money.paid} was paid to people, "
            f"bonuses included.{owed}"
        )

    @property
    def audience(self) -> str:
        if not (recruitment := paid_recruitment(self.study)):
            return ""
        asked = Audience(**recruitment.offer["audience"])
        filters = {
            f"living in {', '.join(asked.countries)}": asked.countries,
            f"speaking {', '.join(asked.languages)}": asked.languages,
            f"an approval rate of at least {asked.min_approval_rate}%": asked.min_approval_rate,
            f"at least {asked.min_approved:,} approved tasks": asked.min_approved,
            "the Masters qualification": asked.masters,
            "no part in named earlier studies": asked.not_in_studies,
            "agreement to see explicit content": recruitment.parsed_settings.explicit,
        }
        usual = [text for text, is_set in filters.items() if is_set]
        chosen = "; ".join([*usual, *asked.further_terms])
        return f"The listing required: {chosen}." if chosen else "The listing had no filters."

    @cached_property
    def demographics(self) -> Table:
        """The questionnaire, each person once. Free text is left out: it can identify someone."""
        given = self._responses("questionnaire")
        rows: list[list[Cell]] = [
            [question.text, answer, count(people), share(people / len(given))]
            for field, question in by_field(self.study.design.questionnaire).items()
            for answer, people in _tally(question, [each.get(field) for each in given.values()])
        ]
        note = f"The {len(given):,} raters whose answers count. Free text is left out."
        header = ["Question", "Answer", "People", "Share"]
        return Table("demographics", "The raters' questionnaire", header, rows, [note])

    @cached_property
    def recruiter_demographics(self) -> Table:
        given = list(self._responses(FROM_RECRUITER).values())
        rows: list[list[Cell]] = [
            [trait, answer, count(people), share(people / len(given))]
            for trait in sorted({trait for each in given for trait in each})
            for answer, people in _pooled([each.get(trait, "") for each in given])
        ]
        note = (
            f"The {len(given):,} raters whose answers count, as they described themselves to the "
            f"recruiter. Answers of fewer than {FEWEST_SHOWN} people are pooled."
        )
        header = ["Trait", "Answer", "People", "Share"]
        return Table("recruiter-demographics", "The recruiter's demographics", header, rows, [note])

    @property
    def where_described(self) -> str:
        """Empty if nothing is known about them."""
        tables = {
            "the table of the questionnaire": self.demographics,
            "the table of the recruiter's demographics": self.recruiter_demographics,
        }
        named = " and ".join(name for name, table in tables.items() if table.rows)
        return f"See {named}." if named else ""

    def _responses(self, page: str) -> dict[str, dict[str, Any]]:
        sittings = self.study.participations.filter(state=Participation.State.COMPLETED)
        return {
            worker: responses.get(page, {})
            for worker, responses in sittings.values_list("participant__pseudonym", "responses")
            if worker in self.workers
        }


def _pooled(values: list[str]) -> Iterator[tuple[str, int]]:
    given = [value for value in values if value]
    if len(given) >= FEWEST_SHOWN and all(value.isdecimal() for value in given):
        numbers = list(map(int, given))
        yield f"Median {median(numbers):g}, mean {round(mean(numbers), 1):g}", len(given)
    else:
        common = [(v, n) for v, n in sorted(Counter(given).items()) if n >= FEWEST_SHOWN]
        yield from sorted(common, key=lambda each: -each[1])
        if rare := len(given) - sum(people for _, people in common):
            yield "Rarer answers", rare
    if silent := len(values) - len(given):
        yield "Not known", silent


def _tally(question: Question, values: list[Any]) -> Iterator[tuple[str, int]]:
    given = [value for value in values if value not in (None, "", [])]
    if not given:
        return
    if question.options:
        chosen = Counter(o for each in given for o in (each if isinstance(each, list) else [each]))
        yield from ((option, chosen[option]) for option in question.options)
    elif all(isinstance(value, int | float) for value in given):
        spread = f"from {min(given):g} to {max(given):g}"
        yield f"Median {median(given):g}, mean {round(mean(given), 2):g}, {spread}", len(given)
    else:
        return
    if silent := len(values) - len(given):
        yield "No answer", silent
