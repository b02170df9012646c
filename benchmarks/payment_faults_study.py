"""One run of `payment_faults`: real pages, services and clients, and a simulator that misbehaves.

A kill is an exception that the product cannot catch, raised before a database query or either
side of a call to the recruiter. A duplicate delivery is a second worker that runs in the middle
of the first one's call, half of the time after the first has stalled past its lease.
"""

import random
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from typing import Any
from unittest.mock import patch

import httpx
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Stimulus, Study
from evaluation.models.recruiting import Action, Submission, fingerprint
from evaluation.participants.quality import exclude
from evaluation.projects import project_named
from evaluation.recruiting import review
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.connection import simulating
from evaluation.recruiting.launching import launch_paid
from evaluation.recruiting.plans import apply_plan, require_paid
from evaluation.recruiting.upkeep import tend
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import close_study, pause_study, resume_study
from hits.catalog import RECRUITERS
from hits.money import to_decimal
from hits.raters import SimulatedRater
from hits.recruiter import Patience
from hits.simulators.server import Simulator
from hits.simulators.visitors import Visitors

PLACES = 2
# All differ, so that the simulator's record shows what each payment was for.
REWARD, BONUSES = 150, (31, 47)
PLACE_COST = {"prolific": 200, "mturk": 180}
WRITE_FAULTS, READ_FAULTS = 0.3, 0.04
KILL_AT_CALL, KILL_AT_QUERY, DUPLICATE_AT_WRITE = 0.015, 0.0005, 0.1
ROUNDS, QUIET_ROUNDS = 5, 2
ROUND_SECONDS = 240
PATIENCE = Patience(timeout=0.15, backoff=0, tries=2)


class Killed(BaseException):
    pass


class Run:
    def __init__(self, seed: int, recruiter: str, simulator: Simulator) -> None:
        self.chance, self.simulator = random.Random(seed), simulator
        self.counts: Counter[str] = Counter(runs=1)
        self.cost = PLACE_COST[recruiter]
        self.budget = PLACES * self.cost + self.chance.choice([0, 100, 250, 400, 2000])
        self.study = _draft(recruiter, self.budget, self.chance.choice(["finished", "by_hand"]))
        self.promised: set[tuple[int, int]] = set()
        self.skipped = timedelta()
        self.workers = 0
        self.faulty = False

    def play(self, visitors: Visitors) -> None:
        while self.study.is_draft:
            with suppress(Refused):  # A slow machine can time the checklist out.
                launch_paid(study=self.study, budget=self.budget)
                self.study = launch_paid(study=self.study, budget=self.budget)
        self.recruitment = require_paid(self.study)
        for number in range(ROUNDS + QUIET_ROUNDS):
            self.faulty = number < ROUNDS
            self.simulator.write_faults = WRITE_FAULTS * self.faulty
            self.simulator.read_faults = READ_FAULTS * self.faulty
            self.work()
            if self.faulty:
                for _ in range(2):
                    visitors.send_next()
                visitors.bring_back_late()
                self.decide()
            elif number == ROUNDS:
                close_study(study=self.study)
            # Now and then long enough for MTurk to forget its request tokens.
            self.wait(25 * 3600 if self.chance.random() < 0.1 else ROUND_SECONDS)

    def decide(self) -> None:
        """A researcher who excludes, pauses, and presses every button twice."""
        recruitment, happens = self.recruitment, self.chance.random
        if happens() < 0.3 and (go := self.study.participations.filter(state="completed").first()):
            exclude(participation=go, reason="Simulated")
        (pause_study if happens() < 0.1 else resume_study)(study=self.study)
        waiting, amount = review.finished_and_waiting(recruitment), self.chance.choice(BONUSES)
        people = review.bonus_recipients(recruitment, f"Bonus {amount}")
        for _ in range(2 * bool(waiting or people)):
            review.approve(recruitment=recruitment, people=waiting, by="benchmark")
            with suppress(Refused):
                review.give_bonus(
                    recruitment=recruitment,
                    people=people,
                    amount=amount,
                    reason=f"Bonus {amount}",
                    by="benchmark",
                )
                self.promised |= {(person, amount) for person in people}

    def work(self) -> None:
        self.workers += 1
        try:
            tend(self.recruitment.pk)
        except Killed:
            self.counts["kills"] += 1
        self.workers -= 1

    def wait(self, seconds: float) -> None:
        self.skipped += timedelta(seconds=seconds)
        self.simulator.skip(seconds)

    def disturb(self, kill: float, duplicate: float = 0) -> None:
        if not (self.faulty and self.workers):
            return
        if self.chance.random() < kill:
            raise Killed
        if self.workers == 1 and self.chance.random() < duplicate:
            self.counts["duplicate_deliveries"] += 1
            self.wait(ROUND_SECONDS * (self.chance.random() < 0.5))
            self.work()

    def judge(self, visitors: Visitors) -> Counter[str]:
        charges = self.simulator.charges
        paid = Counter((fingerprint(c.submission, c.person), c.amount) for c in charges)
        due = {(fingerprint(p.submission, p.person), REWARD) for p in visitors.finished}
        due |= {(Submission.objects.get(pk=pk).fingerprint, cents) for pk, cents in self.promised}
        flagged = set()
        self.recruitment.refresh_from_db()
        for concern in needs_attention(self.recruitment):
            if concern.kind in ("review", "late", "unreachable", "unsubmitted"):
                flagged |= {(person.fingerprint, REWARD) for person in concern.people}
            if (line := concern.line) and line.submission:
                # A person's later bonuses wait behind the one in doubt.
                held = line.submission.actions.filter(kind="bonus", state="planned")
                flagged |= {(line.submission.fingerprint, each.amount) for each in [line, *held]}
        unpaid = due - set(paid)
        bought = self.simulator.places() * self.cost
        confirmed = self.recruitment.actions.filter(state="confirmed")
        in_ledger = sum(line.amount + line.fees for line in confirmed)
        self.counts.update(
            double_payments=sum(times - 1 for times in paid.values()),
            over_budget=int(max(self.simulator.spent, bought) > self.budget),
            unpaid_unflagged=len(unpaid - flagged),
            unpaid_flagged=len(unpaid & flagged),
            ledger_mismatches=int(in_ledger != self.simulator.spent),
            payments=len(charges),
            **{f"faults_{fault}": times for fault, times in self.simulator.injected.items()},
        )
        return self.counts


def run_study(seed: int, without: str | None = None) -> Counter[str]:
    recruiter = list(PLACE_COST)[seed % len(PLACE_COST)]
    with ExitStack() as stack:
        simulator = stack.enter_context(RECRUITERS[recruiter].simulator(seed=seed))
        run = Run(seed, recruiter, simulator)
        stack.enter_context(simulating(run.study, simulator))
        _instrument(stack, run, without)
        transport = httpx.WSGITransport(WSGIHandler())
        site = stack.enter_context(httpx.Client(transport=transport, base_url="http://localhost"))
        visitors = Visitors(simulator, site, _rater, seed=seed, mishap_share=0.3)
        run.play(visitors)
        return run.judge(visitors)


def _instrument(stack: ExitStack, run: Run, without: str | None) -> None:
    real_call = Patience.call

    def call(_: Patience, request: Callable[[], Any], *, harmless: bool) -> Any:
        duplicate = 0 if harmless else DUPLICATE_AT_WRITE
        run.disturb(KILL_AT_CALL * (1 if harmless else 3), duplicate)
        try:
            return real_call(PATIENCE, request, harmless=harmless)
        finally:
            run.disturb(0 if harmless else KILL_AT_CALL * 3, duplicate)

    def query(execute: Callable[..., Any], *arguments: Any) -> Any:
        if not arguments[0].startswith(("BEGIN", "SAVEPOINT", "RELEASE", "ROLLBACK")):
            run.disturb(KILL_AT_QUERY)
        return execute(*arguments)

    class Clock(datetime):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return datetime.now(tz) + run.skipped

    changes: dict[str, Any] = {
        "hits.recruiter.Patience.call": call,
        "django.utils.timezone.datetime": Clock,
        "evaluation.recruiting.connection.IN_A_WORKER": PATIENCE,
        "evaluation.recruiting.connection.WHILE_SOMEONE_WAITS": PATIENCE,
    }
    if without == "idempotency":
        changes["evaluation.recruiting.sending.settle"] = _send_again_blindly
        changes["evaluation.recruiting.sending._doubt_if_paid_unseen"] = lambda *_: None
    if without == "cap":
        changes["evaluation.recruiting.accounts.committed"] = lambda recruitment: 0
    for name, replacement in changes.items():
        stack.enter_context(patch(name, replacement))
    stack.enter_context(connection.execute_wrapper(query))


def _send_again_blindly(recruitment: object, client: object, action: Action) -> None:
    Action.objects.filter(pk=action.pk).update(state=Action.State.PLANNED, doubted_at=None)


def _rater(number: int) -> SimulatedRater:
    return SimulatedRater(seed=str(number), similarity=lambda first, second: 0.2)


def _draft(recruiter: str, budget: int, rule: str) -> Study:
    explanations = ExplanationSet.objects.create(project=project_named(), name="Made up")
    conditions = [explanations.conditions.create(name=name, title=name) for name in "ab"]
    for key in map(str, range(PLACES // len(conditions))):
        item = explanations.items.create(key=key, text="A text", true_label="Topic")
        for condition in conditions:
            content = {"keywords": [key, condition.name]}
            Stimulus.objects.create(item=item, condition=condition, label="Topic", content=content)
    study = create_study(explanations=explanations, name="Faults", raters=1, block_size=1)
    study.simulated = True
    study.save()
    pay = {"reward": to_decimal(REWARD), "minutes": 5, "budget": to_decimal(budget)}
    apply_plan(study, {"recruiter": recruiter, "approve": rule, **pay})
    return study
