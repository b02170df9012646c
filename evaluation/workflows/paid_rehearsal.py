"""A whole paid study against a recruiter's simulator, with no account and at no cost."""

import math
from collections.abc import Callable
from typing import Any

from evaluation.design.recruiting import LINK
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.models.recruiting import Action, Recruitment
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.checklist import FAIR_HOURLY, launch_checklist
from evaluation.recruiting.connection import simulating
from evaluation.recruiting.launching import confirm
from evaluation.recruiting.listing import completed
from evaluation.recruiting.periodic_sync import sync_recruitment
from evaluation.recruiting.review import finished_and_waiting, plan_rewards
from evaluation.studies.launch import close_study
from evaluation.studies.recruiting_settings import paid_recruitment, parse_recruiting, recruiting_of
from evaluation.workflows.simulated_crowd import Crowd
from evaluation.workflows.waves import pass_wave
from hits.catalog import RECRUITERS
from hits.money import divide_up, to_decimal
from hits.simulators.visitors import MISHAPS, Visitors

SECONDS_A_TRIAL = 12
ARRIVALS_A_ROUND = 20
PLACES_EACH = 10
# Rounds in which nobody completes, after which the study is taken to be stuck.
IDLE_ROUNDS = 5


def rehearsal_recruiting(study: Study, recruiter: str) -> dict[str, Any]:
    """The study's own pay where it has any. Simulated people have no country or history."""
    if recruiter == LINK:
        return {}
    own = recruiting_of(study)
    minutes = own.minutes or min(600, 1 + math.ceil(study.most_trials * SECONDS_A_TRIAL / 60))
    recruiting = {
        "recruiter": recruiter,
        "minutes": minutes,
        "reward": own.reward or to_decimal(divide_up(FAIR_HOURLY["USD"] * minutes, 60)),
        "repeat": own.repeat,
        "currency": study.design.bonus.currency if study.design.bonus else "USD",
    }
    if own.recruiter == recruiter:
        recruiting |= {"currency": own.currency, "budget": own.budget, "approve": own.approve}
        recruiting |= {"masters": own.audience.masters, "title": own.title}
    return parse_recruiting(recruiting).chosen


def run_on_simulator(study: Study, crowd: Crowd, report: Callable[[float, str], None]) -> None:
    if paid_recruitment(study):
        close_study(study=study, actor=None)
        raise Refused("This rehearsal's simulator has stopped. Rehearse the original study again.")
    recruiting, blocks = recruiting_of(study), study.planned_blocks
    simulator = RECRUITERS[recruiting.recruiter].simulator(
        funds=10**10, currency=recruiting.currency, seed=study.design.seed
    )
    with simulator, simulating(study, simulator):
        checklist = launch_checklist(study)
        if checklist.blockers:
            raise Refused(" ".join(checklist.blockers))
        recruitment = confirm(study, checklist, study.open_blocks)
        visitors = Visitors(
            simulator,
            crowd.site,
            crowd.rater,
            seed=study.design.seed,
            places_each=PLACES_EACH if recruiting.repeat else 1,
            first_mishaps=MISHAPS,
        )
        _catch_up(recruitment)
        idle = done = 0
        while done < study.open_blocks and idle < IDLE_ROUNDS:
            for _ in range(max(ARRIVALS_A_ROUND, blocks // 20)):
                report(completed(recruitment) / blocks, f"Simulated raters from {recruiting.label}")
                visitors.send_next()
            visitors.bring_back_late()
            _catch_up(recruitment)
            before, done = done, completed(recruitment)
            idle = idle + 1 if done == before else 0
            if done == study.open_blocks and pass_wave(study):
                _catch_up(recruitment)
        reasons = [f"{alert.title}." for alert in needs_attention(recruitment)]
        close_study(study=study, actor=None)
        for _ in range(2):  # The first stops the listing, and the second finds its places free.
            _catch_up(recruitment)
    if done < (blocks := study.open_blocks):
        raise Refused(" ".join([f"The study stopped at {done} of {blocks} places.", *reasons[-1:]]))


def _catch_up(recruitment: Recruitment) -> None:
    """Do now what the sweep and a lenient researcher would do in the next minutes."""
    recruitment.wake()
    sync_recruitment(recruitment.pk)
    if people := finished_and_waiting(recruitment):
        plan_rewards(recruitment, people, "rehearsal")
    planned, before = recruitment.actions.filter(state=Action.State.PLANNED), -1
    while (left := planned.count()) and left != before:
        sync_recruitment(recruitment.pk)
        before = left
