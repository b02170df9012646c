"""The answer in one sentence: which condition won, by how much, and how surely."""

import math

from analysis._wording import p_text
from analysis.estimates import ALPHA, Caution, Estimate
from analysis.plan import AnalysisPlan, Outcome
from analysis.report._outcome_tables import effect, effect_name, in_units, is_trace
from analysis.report.document import chance, figure
from analysis.results import METHODS, Comparison, OutcomeResult

_MOST_OTHERS = 3


def verdict(result: OutcomeResult, plan: AnalysisPlan) -> tuple[str, str]:
    """The sentence, and what else a reader needs in order not to read too much into it."""
    outcome = result.outcome
    if not result.comparisons and (only := result.summaries[plan.baseline]).n:
        mean, median = figure(only.mean), figure(only.median)
        return f"{outcome.title} has a mean of {mean} and a median of {median}.", ""
    tested = [each for each in result.comparisons if each.headline]
    cautions = [note for note in result.notes if isinstance(note, Caution)]
    if not tested:
        return f"The conditions cannot be compared on {_title(outcome)}.", " ".join(cautions)
    order = _best_first(tested, plan, outcome)
    best = order[0]
    rivals = {_other(each, best): each for each in tested if best in _sides(each)}
    rival = next(name for name in order if name in rivals)
    shown = rivals[rival]
    sentence = _sentence(shown, best, rival, outcome, plan)
    if len(order) < len(plan.conditions):
        sentence += f" Only {len(order)} of the {len(plan.conditions)} conditions are compared."
    rest = []
    if result.ranking and result.ranking.tie_share:
        rest.append("A tie counts as half a choice for each side.")
    if rival != order[1] and result.ranking:
        rest.append(f"The ranking says how sure its lead over {plan.conditions[order[1]]} is.")
    elif rival != order[1]:
        rest.append(
            f"Its lead over {plan.conditions[order[1]]}, the next, was not tested: each condition "
            "is compared with the baseline only."
        )
    if shown.headline and shown.headline.p < ALPHA and not _is_significant(shown):
        rest.append("The p value allows for the other comparisons, and the interval does not.")
    rest += _doubt(shown, result)
    others = [each for each in tested if each is not shown and _is_significant(each)]
    if len(others) > _MOST_OTHERS:
        rest.append(f"{len(others)} other differences are significant: see the tables.")
    else:
        rest += [_difference(each, outcome, plan) for each in others]
    if not (others or _is_significant(shown)):
        rest.append(
            "No comparison is significant after Holm's adjustment. That does not show that the "
            "conditions are alike; the intervals say how far apart they could be."
        )
    return sentence, " ".join([*rest, *cautions])


def _doubt(shown: Comparison, result: OutcomeResult) -> list[str]:
    """A conclusion that depends on the family of models should not look firm."""
    if not (check := result.check) or not check.method:
        return []
    again = check.comparisons[result.comparisons.index(shown)]
    if not again.headline or _is_significant(again) == _is_significant(shown):
        return []
    finds = "finds" if _is_significant(again) else "does not find"
    model = METHODS[check.method].lower()
    return [f"As a check, the {model} {finds} this lead significant ({_holm(again)})."]


def _best_first(tested: list[Comparison], plan: AnalysisPlan, outcome: Outcome) -> list[str]:
    """By the model's differences, which allow for who rated what, and not by plain means."""
    reference = tested[0].against
    scores = {reference: 0.0} | {
        each.condition: each.headline.estimate
        for each in tested
        if each.headline and each.against == reference
    }
    return sorted(scores, key=scores.__getitem__, reverse=not _lower_wins(outcome))


def _sentence(
    shown: Comparison, best: str, rival: str, outcome: Outcome, plan: AnalysisPlan
) -> str:
    test = in_units(shown)
    assert test is not None
    if shown.condition != best:
        test = test.negated()
    winner, loser = plan.conditions[best], plan.conditions[rival]
    claim, low, high = _lead(test, outcome, loser)
    surely = f"95% interval {low} to {high}, {_holm(shown)}"
    if is_trace(test):
        return (
            f"There is no winner: {winner} and {loser} are level on {_title(outcome)} ({surely})."
        )
    if _is_significant(shown):
        return f"{winner} {_place(outcome)}, {claim} ({surely})."
    return (
        f"There is no clear winner: {winner} {_place(outcome)}, {claim}, but that could be chance "
        f"({surely})."
    )


def _title(outcome: Outcome) -> str:
    # A title such as "Rating: fluency" would otherwise break the sentence.
    return f"“{outcome.title}”" if {":", ","} & set(outcome.title) else outcome.title


def _place(outcome: Outcome) -> str:
    title = _title(outcome)
    if outcome.kind == "preference":
        return f"came first on {title}"
    return f"had the {'lowest' if _lower_wins(outcome) else 'highest'} {title}"


def _lead(test: Estimate, outcome: Outcome, loser: str) -> tuple[str, object, object]:
    """The lead in words that need no statistics, and its interval in the same units."""
    value, low, high = effect(test, outcome)
    if outcome.kind == "seconds":
        return f"{figure(value, 2)} times that of {loser}", figure(low, 2), figure(high, 2)
    if outcome.kind == "preference":
        chosen, least, most = map(chance, (value, low, high))
        return f"chosen over {loser} an estimated {chosen} of the time", least, most
    if _lower_wins(outcome):
        value, low, high = -value, -high, -low
    factor, unit = {"rate": (100, " percentage points"), "rating": (1, " points")}.get(
        outcome.kind, (1, "")
    )
    # As many decimals as the interval's width supports.
    digits = min(3, max(1, 1 - math.floor(math.log10(factor * test.se * 2))))
    lead, least, most = (figure(factor * each, digits) for each in (value, low, high))
    return f"{lead}{unit} {'below' if _lower_wins(outcome) else 'above'} {loser}", least, most


def _difference(comparison: Comparison, outcome: Outcome, plan: AnalysisPlan) -> str:
    test = in_units(comparison)
    assert test is not None
    value, low, high = map(figure, effect(test, outcome))
    return (
        f"{outcome.title} is {'higher' if test.estimate > 0 else 'lower'} for "
        f"{plan.conditions[comparison.condition]} than for {plan.conditions[comparison.against]} "
        f"({effect_name(outcome).lower()} {value}, 95% interval {low} to {high}, "
        f"{_holm(comparison)})."
    )


def _holm(comparison: Comparison) -> str:
    p = p_text(comparison.headline_holm)
    return f"Holm p < {p[1:]}" if p.startswith("<") else f"Holm p = {p}"


def _is_significant(comparison: Comparison) -> bool:
    return comparison.headline_holm is not None and comparison.headline_holm < ALPHA


def _lower_wins(outcome: Outcome) -> bool:
    return outcome.lower_is_better or outcome.kind == "seconds"


def _sides(comparison: Comparison) -> tuple[str, str]:
    return comparison.condition, comparison.against


def _other(comparison: Comparison, name: str) -> str:
    return comparison.against if comparison.condition == name else comparison.condition
