"""Two `studyplatform worker` processes, which SIGKILL their own ids at the worst moments.

They share a clock and their bookkeeping with the benchmark through its Redis. Only a worker
knows that it is between paying and noting so, which is why the signal comes from within.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import redis
from celery import current_task, signals
from django.conf import settings
from django.core.management import call_command
from django.db.backends.signals import connection_created

from benchmarks.payment_faults_study import ROUND_SECONDS, Run, Workers, instrumented
from benchmarks.servers import Lab, Process, wait_until
from evaluation.recruiting.sweep import sync_in_a_worker
from hits.recruiter import RetryPolicy

NAMES = ("first worker", "second worker")
STALL_SECONDS = 1
_START = "import django; django.setup(); from benchmarks.payment_faults_workers import work; work()"


class _SharingWorkers(Workers):
    retry_policy = RetryPolicy(timeout=1, backoff=0, tries=2)

    def __init__(self, seed: int | None) -> None:
        super().__init__(seed)
        self.shared: Any = redis.Redis.from_url(settings.CELERY_BROKER_URL)

    @property
    def faulty(self) -> bool:
        return bool(self.shared.get("faulty") == b"1")

    @faulty.setter
    def faulty(self, value: bool) -> None:
        self.shared.set("faulty", int(value))

    @property
    def skipped(self) -> float:
        return float(self.shared.get("skipped") or 0)

    @skipped.setter
    def skipped(self, seconds: float) -> None:
        self.shared.set("skipped", seconds)

    def skip(self, seconds: float) -> None:
        self.shared.incrbyfloat("skipped", seconds)


class RealWorkers(_SharingWorkers):
    """The benchmark's side. It sends tasks in the scheduler's place, and restarts the dead."""

    def __init__(self, lab: Lab, seed: int, without: str | None) -> None:
        super().__init__(seed)
        for name in NAMES:
            command = [sys.executable, "-c", _START, name, without or ""]
            log, root = lab.folder / f"{name}.log", Path(__file__).parents[1]
            lab.processes[name] = Process(command, log, env=lab.env, cwd=root)
            lab.processes[name].start()
        self._processes = {name: lab.processes[name] for name in NAMES}

    def introduce(self, run: Run) -> None:
        self.shared.hset("simulators", run.study.pk, json.dumps(run.simulator.environment()))

    def deliver(self, recruitments: Iterable[int]) -> None:
        wait_until(self._ready, "both workers to start", seconds=900)
        for pk in recruitments:
            for _ in NAMES:
                sync_in_a_worker.delay(pk)
            self.counts["duplicate_deliveries"] += 1

    def wait_until_idle(self) -> None:
        for _ in range(2):  # A message may be on its way from the queue to a worker.
            time.sleep(0.3)
            wait_until(self._idle, "the workers to finish", seconds=900)
        self.counts["duplicate_deliveries"] += int(self.shared.getdel("duplicates") or 0)

    def _idle(self) -> bool:
        waiting = self.shared.llen(settings.CELERY_TASK_DEFAULT_QUEUE)
        return self._ready() and not waiting and not any(map(int, self.shared.hvals("tasks")))

    def _ready(self) -> bool:
        for name, process in self._processes.items():
            if not process.alive:
                if process.exit_code != -signal.SIGKILL:
                    raise SystemExit(f"The {name} stopped.\n{process.log.read_text()[-2000:]}")
                self.counts["kills"] += 1
                self.shared.hdel("tasks", name)
                process.start()
        return bool(self.shared.hlen("tasks") == len(NAMES))


class _Victim(_SharingWorkers):
    """A worker's side."""

    def disturb(self, kill: float, duplicate: float = 0) -> None:
        if not (current_task and self.faulty):
            return
        if self.chance.random() < kill:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.chance.random() < duplicate:
            self.shared.incr("duplicates")
            self.skip(ROUND_SECONDS * (self.chance.random() < 0.5))
            sync_in_a_worker.delay(*current_task.request.args)
            time.sleep(STALL_SECONDS)


def work() -> None:
    name, without = sys.argv[1:]
    victim = _Victim(seed=None)

    def count_tasks(more: int) -> Any:
        return lambda **_: victim.shared.hincrby("tasks", name, more)

    def watch_queries(connection: Any, **_: Any) -> None:
        connection.execute_wrappers[:] = [victim.before_query]

    def environment_for(study: Any, recruiter: str) -> Any:
        return json.loads(victim.shared.hget("simulators", study.pk))

    signals.worker_ready.connect(count_tasks(0), weak=False)
    signals.task_received.connect(count_tasks(1), weak=False)
    signals.task_postrun.connect(count_tasks(-1), weak=False)
    connection_created.connect(watch_queries)
    with (
        instrumented(victim, without or None),
        patch("evaluation.recruiting.connection.environment_for", environment_for),
    ):
        call_command("worker")
