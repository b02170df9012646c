"""The simulated studies of benchmarks.calibration.

Each gives a verdict for each comparison, or None if its model could not be fitted.
"""

import zlib
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, roots_hermitenorm

from analysis.estimates import ALPHA, Untestable
from analysis.headline import headline_fit
from analysis.mixed import fit_ordinal
from analysis.plan import TIE, outcome_answers
from analysis.power import Question
from analysis.preference import bradley_terry
from analysis.presets import task_outcomes
from analysis.simulation import TYPICAL_SHARES, Variances, draw_scores, layout_of
from evaluation.design.allocation import allocate, mark_share

Verdicts = list[bool] | None

CONDITIONS = 4
# Cuts a standard normal score into 1 to 5, with a mean of 4.15 and an SD of 0.95.
CONFIDENCE_CUTS = ndtri([0.015, 0.06, 0.22, 0.555])
YES_RATE = 0.94
# As in the RankME ratings, where raters differ most in which condition they like.
DIVIDED_RATERS = Variances(0.07, 0.0, 0.41, 0.07, 0.45)


def verdicts(answers: pd.DataFrame) -> Verdicts:
    """A rough fit settles clear cases; any p near 5% is settled by the exact one."""

    def p_values(rough: bool) -> list[float]:
        fit, _ = headline_fit(answers.astype({"condition": str}), rough=rough)
        return [fit.difference(str(other), "0").p for other in range(1, CONDITIONS)]

    try:
        found = p_values(rough=True)
        if any(abs(p - ALPHA) < 0.005 for p in found):
            found = p_values(rough=False)
    except Untestable:
        return None
    return [p < ALPHA for p in found]


def chance_for(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def dealt(
    items: int, seed: int, *, raters: int = 5, block_size: int = 20, between: bool = False
) -> pd.DataFrame:
    blocks = allocate(
        range(items),
        range(CONDITIONS),
        raters=raters,
        block_size=block_size,
        seed=seed,
        between=between,
    )
    return layout_of(blocks)


def verification(outcome: str, seed: int) -> Verdicts:
    """The paper's study: 200 items, 4 conditions and 5 raters each, in blocks of 20."""
    layout = dealt(200, seed)
    scores = draw_scores(layout, TYPICAL_SHARES, chance_for(outcome, seed))
    values = {
        "conf": 1 + np.searchsorted(CONFIDENCE_CUTS, scores),
        "pred": scores < ndtri(YES_RATE),
        # Log seconds: a log-normal time, plus a wait that no rater can shorten.
        "time": np.log(1.5 + 8 * np.exp(0.7 * scores)),
    }
    return verdicts(layout.assign(value=values[outcome].astype(float)))


def confidence(variances: Variances, between: bool, seed: int) -> Verdicts:
    layout = dealt(100, seed, between=between)
    scores = draw_scores(layout, variances, chance_for(f"confidence {between}", seed))
    return verdicts(layout.assign(value=1.0 + np.searchsorted(CONFIDENCE_CUTS, scores)))


def simulation(seed: int) -> Verdicts:
    """Raters guess the model's label 70% of the time."""
    layout = dealt(100, seed)
    scores = draw_scores(layout, TYPICAL_SHARES, chance_for("simulation", seed))
    return verdicts(layout.assign(value=(scores < ndtri(0.7)).astype(float)))


def decision(name: str, seed: int) -> Verdicts:
    """Three items in ten have wrong advice. Raters follow 85% of right advice and 50% of wrong."""
    layout = dealt(100, seed)
    advice_right = layout["item"] % 10 >= 3
    trust = draw_scores(layout, TYPICAL_SHARES, chance_for("decision", seed))
    followed = trust < np.where(advice_right, ndtri(0.85), 0)
    answers = layout.assign(
        advice_right=advice_right, followed=followed, correct=followed == advice_right
    )
    outcome = next(each for each in task_outcomes("decision") if each.name == name)
    return verdicts(outcome_answers(answers, outcome))


def logit(cuts: np.ndarray, variances: Variances, seed: int) -> Verdicts:
    """The ordinal model, which with one cut is the logistic one, on 60 items and 60 raters.

    A rough fit settles clear cases; any p under 10% is settled by the exact one.
    """
    layout = dealt(60, seed)
    scores = draw_scores(layout, variances, chance_for(f"logit {len(cuts)}", seed))
    answers = layout.astype({"condition": str}).assign(value=np.searchsorted(cuts, scores))

    def p_values(rough: bool) -> list[float]:
        fit = fit_ordinal(answers, rough=rough)
        return [fit.difference(str(other), "0").p for other in range(1, CONDITIONS)]

    try:
        found = p_values(rough=True)
        if min(found) < 2 * ALPHA:
            found = p_values(rough=False)
    except Untestable:
        return None
    return [p < ALPHA for p in found]


def preference(tie_within: float, seed: int) -> Verdicts:
    """Each rater and each item has favourites, and raters lean to the first side.

    Two sides whose appeal is closer than `tie_within` are called a tie.
    """
    pairs = list(combinations(range(CONDITIONS), 2))
    blocks = allocate(range(100), pairs, raters=3, block_size=20, seed=seed)
    choices = pd.DataFrame(
        [
            (worker, item, *(pair[::-1] if swapped else pair))
            for worker, block in enumerate(mark_share(blocks, share=0.5))
            for item, pair, swapped in block
        ],
        columns=["worker", "item", "condition", "other"],
    )
    shown = pd.concat([choices, choices.assign(condition=choices["other"])])
    appeal = draw_scores(shown, Variances(0, 0, 0.2, 0.2, 0.6), chance_for("preference", seed))
    first, second = appeal.reshape(2, -1)
    named = choices.astype({"condition": str, "other": str})
    lead = first + 0.2 - second
    try:
        fit, _ = bradley_terry(named.assign(value=np.where(abs(lead) < tie_within, TIE, lead > 0)))
        return [fit.difference(str(other), "0").p < ALPHA for other in range(1, CONDITIONS)]
    except Untestable:
        return None


def planted(question: Question, items: int, seed: int) -> Verdicts:
    """Five-point confidence, in which every condition beats the baseline by the difference."""
    layout = dealt(
        items,
        seed,
        raters=question.raters,
        block_size=question.block_size,
        between=question.between,
    )
    chance = chance_for("planted", seed)
    return verdicts(five_point_answers(layout, question.variances, question.difference, chance))


def five_point_answers(
    layout: pd.DataFrame, variances: Variances, difference: float, chance: np.random.Generator
) -> pd.DataFrame:
    # Half down and half up, by the amount that moves the rounded scale's mean as asked.
    shift = brentq(lambda half: _mean_confidence(half) - _mean_confidence(-half) - difference, 0, 2)
    scores = draw_scores(layout, variances, chance)
    scores += np.where(layout["condition"] == 0, -shift, shift)
    return layout.assign(value=1.0 + np.searchsorted(CONFIDENCE_CUTS, scores))


def _mean_confidence(shift: float) -> float:
    return float(1 + ndtr(shift - CONFIDENCE_CUTS).sum())


def on_five_points(shares: Variances) -> Variances:
    """The variances of the rounded answers, which are what a pilot would measure.

    Rounding a score moves some of every term into the residual.
    """
    nodes, weights = roots_hermitenorm(80)
    weights = weights / weights.sum()

    def covariance(shared: float) -> float:
        cuts = (shared**0.5 * nodes[:, None] - CONFIDENCE_CUTS) / (1 - shared) ** 0.5
        means = ndtr(cuts).sum(axis=1)
        return float(weights @ (means - weights @ means) ** 2)

    chances, points = np.diff([0, *ndtr(CONFIDENCE_CUTS), 1]), np.arange(1, 6)
    total = float(chances @ (points - chances @ points) ** 2)
    worker, item = covariance(shares.worker), covariance(shares.item)
    of_worker = covariance(shares.worker + shares.worker_condition)
    of_item = covariance(shares.item + shares.item_condition)
    return Variances(worker, item, of_worker - worker, of_item - item, total - of_worker - of_item)


NULL_TASKS: dict[str, Callable[[int], Verdicts]] = {
    "simulation": simulation,
    "decision": partial(decision, "correct"),
    "over_reliance": partial(decision, "over_reliance"),
    "under_reliance": partial(decision, "under_reliance"),
    "preference": partial(preference, 0),
    "between_raters": partial(confidence, TYPICAL_SHARES, True),
    "divided_raters": partial(confidence, DIVIDED_RATERS, False),
}
FAMILIES: dict[str, Callable[[int], Verdicts]] = {
    "ordinal": partial(logit, CONFIDENCE_CUTS, TYPICAL_SHARES),
    "logistic": partial(logit, ndtri([0.3]), TYPICAL_SHARES),
    # About a quarter of the choices are ties.
    "pairwise_ties": partial(preference, 0.45),
}
HARD_FAMILIES: dict[str, Callable[[int], Verdicts]] = {
    "ordinal_divided_raters": partial(logit, CONFIDENCE_CUTS, DIVIDED_RATERS),
    "logistic_rare": partial(logit, ndtri([1 - YES_RATE]), TYPICAL_SHARES),
}
# Variances here are those of the score before it is rounded.
POWER_CASES = {
    "small": (Question(0.16, TYPICAL_SHARES, raters=3), 80),
    "medium": (Question(0.16, TYPICAL_SHARES), 120),
    "between_raters": (Question(0.3, TYPICAL_SHARES, between=True), 100),
    "divided_raters": (Question(0.25, DIVIDED_RATERS), 100),
}
