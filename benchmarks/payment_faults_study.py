"""The studies of `payment_faults`: real pages, services and clients, and simulators that misbehave.

What befalls the workers is up to a `Workers`. The one here runs them in this process, where a
seed replays exactly. `payment_faults_workers` has the real ones.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from typing import Any
from unittest.mock import patch

import httpx
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from evaluation.collection.quality import exclude
from evaluation.core.projects import project_named
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Stimulus, Study
from evaluation.models.recruiting import Action, Submission, fingerprint
from evaluation.recruiting import bonuses, review, sending
from evaluation.recruiting.attention import needs_attention
from evaluation.recruiting.connection import simulating
from evaluation.recruiting.launching import launch_paid
from evaluation.recruiting.periodic_sync import sync_recruitment
from evaluation.recruiting.records import RECORD_LAG
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import close_study, pause_study, resume_study
from evaluation.studies.recruiting_settings import require_paid, set_recruiting
from hits.catalog import RECRUITERS
from hits.money import to_decimal
from hits.raters import SimulatedRater
from hits.recruiter import RetryPolicy
from hits.simulators.visitors import Visitors

PLACES = 2
# All differ, so that the simulator's record shows what each payment was for.
REWARD, BONUSES = 150, (31, 47)
PLACE_COST = {"prolific": 200, "mturk": 180}
WRITE_FAULTS, READ_FAULTS = 0.3, 0.04
KILL_AT_CALL, KILL_AT_QUERY, DUPLICATE_AT_WRITE = 0.015, 0.0005, 0.1
ROUNDS, QUIET_ROUNDS = 5, 3
ROUND_SECONDS = 240


class Killed(BaseException):
    pass


class Workers:
    """A kill is an exception that the product cannot catch, and a second worker a nested call."""

    retry_policy = RetryPolicy(timeout=0.15, backoff=0, tries=2)
    # Whether faults are being injected, and the seconds by which every clock is ahead.
    faulty, skipped = False, 0.0

    def __init__(self, seed: int | None) -> None:
        self.chance, self.counts = random.Random(seed), Counter[str]()
        self._running: list[int] = []

    def introduce(self, run: "Run") -> None:
        """Tell the workers where this run's simulator is."""

    def deliver(self, recruitments: Iterable[int]) -> None:
        for pk in recruitments:
            self._running.append(pk)
            try:
                sync_recruitment(pk)
            except Killed:
                self.counts["kills"] += 1
            self._running.pop()

    def wait_until_idle(self) -> None:
        """A delivery here returns only when its work is over."""

    def skip(self, seconds: float) -> None:
        self.skipped += seconds

    def disturb(self, kill: float, duplicate: float = 0) -> None:
        if not (self.faulty and self._running):
            return
        if self.chance.random() < kill:
            raise Killed
        if len(self._running) == 1 and self.chance.random() < duplicate:
            self.counts["duplicate_deliveries"] += 1
            # Half of the time, the first worker has stalled past its lease.
            self.skip(ROUND_SECONDS * (self.chance.random() < 0.5))
            self.deliver(self._running[:1])

    def before_query(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        if not arguments[0].startswith(("BEGIN", "SAVEPOINT", "RELEASE", "ROLLBACK")):
            self.disturb(KILL_AT_QUERY)
        return execute(*arguments)


class Run:
    def __init__(self, seed: int, site: httpx.Client) -> None:
        recruiter = list(PLACE_COST)[seed % len(PLACE_COST)]
        self.chance, self.cost = random.Random(seed), PLACE_COST[recruiter]
        self.simulator = RECRUITERS[recruiter].simulator(seed=seed)
        self.visitors = Visitors(self.simulator, site, _rater, seed=seed, mishap_share=0.3)
        self.budget = PLACES * self.cost + self.chance.choice([0, 100, 250, 400, 2000])
        self.study = _draft(recruiter, self.budget, self.chance.choice(["finished", "by_hand"]))
        self.promised: set[tuple[int, int]] = set()

    def launch(self) -> None:
        while self.study.is_draft:
            with suppress(Refused):  # A slow machine can time the checklist out.
                launch_paid(study=self.study, budget=self.budget)
                self.study = launch_paid(study=self.study, budget=self.budget)
        self.recruitment = require_paid(self.study)

    def visit(self) -> None:
        for _ in range(2):
            self.visitors.send_next()
        self.visitors.bring_back_late()

    def decide(self) -> None:
        """A researcher who excludes, pauses, and presses every button twice."""
        recruitment, happens = self.recruitment, self.chance.random
        if happens() < 0.3 and (
            person := self.study.participations.filter(state="completed").first()
        ):
            exclude(participation=person, reason="Simulated")
        (pause_study if happens() < 0.1 else resume_study)(study=self.study)
        waiting, amount = review.finished_and_waiting(recruitment), self.chance.choice(BONUSES)
        people = bonuses.bonus_recipients(recruitment, f"Bonus {amount}")
        for _ in range(2 * bool(waiting or people)):
            review.approve(recruitment=recruitment, people=waiting, actor="benchmark")
            with suppress(Refused):
                bonuses.give_bonus(
                    recruitment=recruitment,
                    people=people,
                    amount=amount,
                    reason=f"Bonus {amount}",
                    actor="benchmark",
                )
                self.promised |= {(person, amount) for person in people}

    def judge(self) -> Counter[str]:
        charges = self.simulator.charges
        paid = Counter((fingerprint(c.submission, c.person), c.amount) for c in charges)
        due = {(fingerprint(p.submission, p.person), REWARD) for p in self.visitors.finished}
        due |= {(Submission.objects.get(pk=pk).fingerprint, cents) for pk, cents in self.promised}
        flagged = set()
        self.recruitment.refresh_from_db()
        if self.recruitment.told != self.recruitment.Told.STOPPED:
            raise SystemExit(f"No worker saw {self.recruitment} to its end, so it proves nothing.")
        for alert in needs_attention(self.recruitment):
            if alert.kind in ("review", "late", "unreachable", "unsubmitted"):
                flagged |= {(person.fingerprint, REWARD) for person in alert.people}
            if (action := alert.action) and action.submission:
                # A person's later bonuses wait behind the one in doubt.
                held = action.submission.actions.filter(kind="bonus", state="planned")
                flagged |= {
                    (action.submission.fingerprint, each.amount) for each in [action, *held]
                }
        unpaid = due - set(paid)
        bought = self.simulator.places() * self.cost
        confirmed = self.recruitment.actions.filter(state="confirmed", amount__gt=0)
        ours = Counter(confirmed.values_list("submission__fingerprint", "amount", "fees"))
        theirs = Counter((fingerprint(c.submission, c.person), c.amount, c.fees) for c in charges)
        places_differ = self.recruitment.places != self.simulator.places()
        return Counter(
            runs=1,
            double_payments=sum(times - 1 for times in paid.values()),
            over_budget=int(max(self.simulator.spent, bought) > self.budget),
            unpaid_unflagged=len(unpaid - flagged),
            unpaid_flagged=len(unpaid & flagged),
            ledger_mismatches=(ours - theirs).total() + (theirs - ours).total() + places_differ,
            payments=len(charges),
            **{f"faults_{fault}": times for fault, times in self.simulator.injected.items()},
        )


def run_study(seed: int, without: str | None = None) -> Counter[str]:
    workers = Workers(seed)
    with connection.execute_wrapper(workers.before_query):
        counts = run_studies([seed], workers, without)[seed]
    counts.update(workers.counts)
    return counts


def run_studies(
    seeds: Iterable[int], workers: Workers, without: str | None
) -> dict[int, Counter[str]]:
    """Run these studies side by side, and give each one's counts."""
    with instrumented(workers, without) as stack:
        transport = httpx.WSGITransport(WSGIHandler())
        site = stack.enter_context(httpx.Client(transport=transport, base_url="http://localhost"))
        workers.skipped = 0
        runs = {seed: Run(seed, site) for seed in seeds}
        for run in runs.values():
            stack.enter_context(run.simulator)
            stack.enter_context(simulating(run.study, run.simulator))
            stack.enter_context(
                patch.object(run.simulator, "now", lambda: time.time() + workers.skipped)
            )
            workers.introduce(run)
            run.launch()
        for number in range(ROUNDS + QUIET_ROUNDS):
            _play_round(number, list(runs.values()), workers)
        return {seed: run.judge() for seed, run in runs.items()}


def _play_round(number: int, runs: list[Run], workers: Workers) -> None:
    workers.faulty = faulty = number < ROUNDS
    for run in runs:
        run.simulator.write_faults = WRITE_FAULTS * faulty
        run.simulator.read_faults = READ_FAULTS * faulty
    workers.deliver(run.recruitment.pk for run in runs)
    for run in runs:  # Real workers are at work meanwhile.
        if faulty:
            run.visit()
            run.decide()
        elif number == ROUNDS:
            close_study(study=run.study)
    workers.wait_until_idle()
    if workers.chance.random() < 0.1:
        workers.skip(25 * 3600)  # Long enough for MTurk to forget its request tokens.
    # A quiet round outlasts the longest rest between two looks at a payment in doubt.
    workers.skip(ROUND_SECONDS if faulty else RECORD_LAG.total_seconds() + ROUND_SECONDS)


def instrumented(workers: Workers, without: str | None) -> ExitStack:
    """Until the stack is closed, this process keeps the workers' time and meets their faults."""
    real_call, real_settle = RetryPolicy.call, sending.settle

    def call(retry_policy: RetryPolicy, request: Callable[[], Any], *, harmless: bool) -> Any:
        duplicate = 0 if harmless else DUPLICATE_AT_WRITE
        workers.disturb(KILL_AT_CALL * (1 if harmless else 3), duplicate)
        try:
            return real_call(retry_policy, request, harmless=harmless)
        finally:
            workers.disturb(0 if harmless else KILL_AT_CALL * 3, duplicate)

    def settle_all_but_bonuses(recruitment: Any, client: Any, action: Action) -> None:
        if action.kind != Action.Kind.BONUS:
            real_settle(recruitment, client, action)

    class Clock(datetime):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return datetime.now(tz) + timedelta(seconds=workers.skipped)

    changes: dict[str, Any] = {
        "hits.recruiter.RetryPolicy.call": call,
        "django.utils.timezone.datetime": Clock,
        "evaluation.recruiting.connection.IN_A_WORKER": workers.retry_policy,
        "evaluation.recruiting.connection.WHILE_SOMEONE_WAITS": workers.retry_policy,
    }
    if without == "idempotency":
        changes["evaluation.recruiting.sending.settle"] = _send_again_blindly
        changes["evaluation.recruiting.sending._doubt_if_paid_unseen"] = lambda *_: None
    if without == "reconciliation":
        changes["evaluation.recruiting.sending.settle"] = settle_all_but_bonuses
    if without == "cap":
        changes["evaluation.recruiting.accounts.committed"] = lambda recruitment: 0
    stack = ExitStack()
    for name, replacement in changes.items():
        stack.enter_context(patch(name, replacement))
    return stack


def _send_again_blindly(recruitment: object, client: object, action: Action) -> None:
    Action.objects.filter(pk=action.pk).update(state=Action.State.PLANNED, doubted_at=None)


def _rater(number: int) -> SimulatedRater:
    return SimulatedRater(
        seed=str(number),
        similarity=lambda first, second: 0.2,
        answering=lambda *_: {"confidence": "3"},
    )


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
    set_recruiting(study, {"recruiter": recruiter, "approve": rule, **pay})
    return study
