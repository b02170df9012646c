"""How a plan's outcomes are analysed, in words for a paper."""

from analysis.plan import AnalysisPlan
from analysis.report.waves import method_sentences

_TERMS = (
    "with condition as a fixed effect and random intercepts for rater, item, and each one's "
    "interaction with condition, wherever the design separates them"
)
_LOGIT_MODELS = {
    "ordinal": "Ratings and rates are analysed by a cumulative logit mixed model",
    "logistic": "Outcomes with two values are analysed by a logistic mixed model",
}


def analysis_paragraph(plan: AnalysisPlan) -> str:
    kinds = {outcome.kind for outcome in plan.outcomes}
    sentences = []
    if "preference" in kinds:
        sentences.append(
            "Choices are modelled by Bradley-Terry scores, with a tie as half a win and errors "
            "clustered by rater and by item."
        )
    if plan.together:
        sentences.append(
            "A screen gives such a choice for every two of its outputs. Scores and ranks are also "
            "compared by least squares with an intercept for each screen, and errors clustered by "
            "rater and by item."
        )
    elif kinds - {"preference"}:
        sentences += _mixed_models(plan, kinds)
    if plan.item_groups:
        sentences.append(
            "Items that were dealt together are not independent, so the models and tests count "
            "each such group as one item. Agreement is measured on the single items."
        )
    pairs = "between all pairs" if plan.all_pairs else f"with {plan.conditions[plan.baseline]}"
    sentences.append(
        f"Comparisons {pairs} are two-sided at 5%, and Holm's method adjusts their p values "
        "within each outcome. Intervals are 95% and unadjusted"
        f"{' for the number of comparisons' * bool(plan.waves)}."
    )
    sentences += method_sentences(plan)
    if plan.factors:
        sentences.append(
            "Main effects and interactions are Wald tests on the conditions' means, with errors "
            "clustered by rater and by item."
        )
    return " ".join(sentences)


def _mixed_models(plan: AnalysisPlan, kinds: set) -> list[str]:
    sentences = [
        "A trial's other outcomes are credited to the side that was chosen."
    ] * plan.pairwise
    if plan.family != "linear" and kinds & {"rating", "rate"}:
        sentences.append(
            f"{_LOGIT_MODELS[plan.family]}, fitted by Laplace's approximation, {_TERMS}. Effects "
            "are log odds, and are also given in points or shares. A linear mixed model with the "
            "same terms, fitted by REML, is a check on it, stands in where it has no fit, and "
            "serves for any other outcome."
        )
    else:
        subject = "Each of those" if plan.pairwise else "Each outcome"
        sentences.append(
            f"{subject} is analysed by a linear mixed model, fitted by REML, {_TERMS}."
        )
        if plan.outcomes[0].kind in ("rating", "rate"):
            sentences.append(
                "An ordinal or logistic mixed model checks the main outcome, if its scale allows."
            )
    sentences.append(
        "Degrees of freedom are Satterthwaite's. Errors clustered by rater and by item are given "
        "as a check (p robust), and stand in if no model can be fitted. The effect size d divides "
        "a difference by the root of the summed variances."
    )
    return sentences + ["Time is modelled as log seconds, and its effects are ratios."] * (
        "seconds" in kinds
    )
