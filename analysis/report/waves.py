"""What a report says about a study in waves."""

from collections.abc import Iterator

from analysis._wording import listed
from analysis.plan import AnalysisPlan, Waves
from analysis.report.document import Block, Cell, Table, figure, unitless
from analysis.waves import stopping_rule

_SETTLED = {
    "success": "Settled: a difference",
    "futility": "Settled: futile",
    "end": "Ended below the bound",
    None: "Go on",
}


def rule_in_words(plan: AnalysisPlan) -> str:
    """With the bounds, so that a preregistration fixes them."""
    rule, several = stopping_rule(plan), len(plan.conditions) > 2
    subject = "Each comparison" if several else "The comparison"
    text = (
        f"Up to {len(rule.fractions)} waves, which end at "
        f"{_all([f'{t:.0%}' for t in rule.fractions])} of the answers. {subject} with the baseline "
        "on the main outcome is settled once |z| reaches "
        f"{_all([f'{z:.2f}' for z in rule.success])} in turn"
    )
    lows = [f"{z:.2f} after wave {n}" for n, z in enumerate(rule.futility[:-1], start=1) if z]
    text += f", or as futile if |z| is below {_all(lows)}" if lows else ""
    return f"{text}. The study stops when {'all are' if several else 'it is'} settled."


def method_sentences(plan: AnalysisPlan) -> list[str]:
    if not plan.waves:
        return []
    comparisons = len(plan.conditions) - 1
    level = f"5%/{comparisons} for each comparison" if comparisons > 1 else "5%"
    futility = ", as is a type II error of 20% by binding futility bounds from half-way on"
    return [
        "The design is group-sequential, and each wave has its own items.",
        rule_in_words(plan),
        f"A two-sided type I error of {level} is spent in proportion to the squared share of the "
        f"answers{futility * plan.waves.futility}. Each z has the p value of the model's t.",
        "A comparison is judged on the answers up to the wave that settled it. Its p value, "
        "interval and median-unbiased estimate come from the sample-mean ordering. Other outcomes "
        "and pairs have repeated intervals and p values, which hold under any stopping rule.",
    ]


def how_it_ended(waves: Waves) -> str:
    done, planned = len(waves.decisions), len(waves.fractions)
    if not done:
        return "No wave was decided, so the analysis is that of a study without waves."
    if not waves.decisions[-1].stops:
        ending = f"ended before its rule stopped it, with {done} of {planned} waves decided"
    elif done == planned:
        ending = f"ran all {planned} waves"
    else:
        share = waves.fractions[done - 1]
        ending = f"stopped after wave {done} of {planned}, with {share:.0%} of the planned answers"
    return f"The study {ending}. Differences, their intervals and their p values allow for this."


def waves_section(plan: AnalysisPlan) -> Iterator[Block]:
    if not (plan.waves and plan.waves.decisions):
        return
    waves, rule = plan.waves, stopping_rule(plan)
    rows: list[list[Cell]] = []
    for at, decision in enumerate(waves.decisions):
        is_last = at + 1 == len(waves.fractions)
        for name, title in plan.conditions.items():
            if name == plan.baseline or (waves.settled_in(name) or at + 1) <= at:
                continue
            test = decision.tests.get(name)
            rows.append(
                [
                    f"{at + 1} ({waves.fractions[at]:.0%})",
                    title,
                    figure(test.estimate if test else None),
                    unitless(test.z if test else None),
                    unitless(rule.success[at]),
                    unitless(None if is_last else rule.futility[at] or None),
                    _SETTLED[decision.settled.get(name)],
                ]
            )
    header = ["Wave", "Condition", "Plain estimate", "z", "Success from", "Futile below", "Result"]
    notes = [
        "As recorded after each wave, on the model's scale. The bounds are for |z|.",
        "Futile means that the full study was unlikely to find a difference, not that there is "
        "none. A comparison's result leaves out the waves after the one that settled it.",
        "Only the headline differences and their check allow for stopping. Means, rankings, "
        "factors, breakdowns and the other tests use every counted answer, and do not.",
    ]
    yield Table("waves", f"{plan.outcomes[0].title}: after each wave", header, rows, notes)


def _all(words: list[str]) -> str:
    return listed(words, limit=len(words))
