"""Each person's flags with their evidence, among them the one that takes everybody's answers."""

from django.core.cache import cache
from django.db.models import Count, Max

from analysis.consensus import Unrelated, unrelated_raters
from evaluation.design.flags import FLAGS
from evaluation.models import Participation, Study
from evaluation.reports.answer_frame import answer_frame

State = Participation.State
_FINISHED = (State.COMPLETED, State.SURPLUS, State.EXCLUDED)
_CACHE_SECONDS = 3600


def unrelated_people(study: Study) -> dict[str, Unrelated]:
    """By pseudonym. It is not stored with the other flags, since each new finisher can change it.

    It says nothing about the conditions, so it is not a look at the results.
    """
    if not study.records_signs:
        return {}
    finishers = study.participations.filter(state__in=_FINISHED)
    count, latest = finishers.aggregate(Count("pk"), Max("finished_at")).values()
    if latest is None:
        return {}
    key = f"unrelated-{study.code}-{count}-{latest.timestamp()}"
    found: dict[str, Unrelated] | None = cache.get(key)
    if found is None:
        answers = answer_frame(study)
        found = unrelated_raters(answers[answers["status"].isin(_FINISHED)], study.design.outcomes)
        cache.set(key, found, _CACHE_SECONDS)
    return found


def flag_evidence(participation: Participation, unrelated: dict[str, Unrelated]) -> dict[str, str]:
    """By flag. A sitting that an earlier release stored has flags without evidence."""
    found = {flag: participation.evidence.get(flag, "") for flag in participation.flags}
    if participation.state in _FINISHED and (
        own := unrelated.get(participation.participant.pseudonym)
    ):
        found["unrelated"] = (
            f"On {own.trials} trials that others answered too, their answers correlate "
            f"{own.correlation:.2f} with the others'. The median rater's correlate {own.usual:.2f}."
        )
    return {flag: found[flag] for flag in FLAGS if flag in found}
