"""Participants over real HTTP on loopback, against gunicorn with PostgreSQL, and against Potato.

An answer includes getting the next trial. The clients run on the same machine as the servers.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks import potato
from benchmarks.crowd import Crowd, PaidRater, Rater, Record, error_count
from benchmarks.servers import CONDITIONS, Lab, Process, running_lab, wait_until
from hits.simulators.prolific import ProlificSimulator

ITEMS = 200
HURRIED_PEOPLE, ROUNDS, WARM_UP = 20, 3, 2
FASTEST = 1200  # answers a second that the hurried study has places for
ARRIVALS_A_SECOND, PAUSE = 1000 / 60, 5
EMBEDDED_PEOPLE, EMBEDDED_PAUSE = 200, 2
PAYING_WITHIN = 180  # seconds
# A paid study must name a public address. Nobody opens it: the crowd comes by loopback.
PUBLIC = {"STUDYPLATFORM_PUBLIC_URL": "https://study.example.org"}
PARTS = ("throughput", "launch", "embedded")


@dataclass
class Contender:
    """A server, and people who answer it without a pause."""

    crowd: Crowd
    processes: Iterable[Process]
    rates: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)

    def count(self, seconds: float) -> None:
        answered = self.crowd.record.answered_at
        warm = len(answered) + 2 * HURRIED_PEOPLE
        self.crowd.start(people=HURRIED_PEOPLE)
        # Potato's first answer takes seconds, which must not count against it.
        wait_until(lambda: len(answered) > warm, "the first answers")
        time.sleep(WARM_UP)
        cpu, before, start = self._cpu_seconds(), len(answered), time.monotonic()
        time.sleep(seconds)
        answers, seconds = len(answered) - before, time.monotonic() - start
        self.rates.append(answers / seconds)
        self.cpu_ms.append((self._cpu_seconds() - cpu) / answers * 1000)
        self.crowd.stop()

    def figures(self, stored: int) -> dict[str, Any]:
        record = self.crowd.record
        return {
            "answers_per_second": round(median(self.rates), 1),
            "rounds": [round(rate, 1) for rate in self.rates],
            "server_cpu_ms_an_answer": round(median(self.cpu_ms), 2),
            "sent": len(record.answered_at),
            "stored": stored,
            "finished": len(record.finish_seconds),
            "errors": error_count(record),
        }

    def _cpu_seconds(self) -> float:
        return sum(process.cpu_seconds for process in self.processes)


def _by_link(lab: Lab, answers: float) -> Crowd:
    entry = lab.open_study(answers=answers, items=ITEMS)
    return Crowd(lab.port, lambda browser, number, record: Rater(browser, entry, number, record))


def _throughput(lab: Lab, programs: Path, seconds: float) -> dict[str, Any]:
    """The two take turns, so that a slow spell of the machine meets both."""
    crowd = _by_link(lab, FASTEST * ROUNDS * (WARM_UP + seconds + 1))
    ours = Contender(crowd, lab.processes.values())
    with tempfile.TemporaryDirectory() as name:
        with potato.running_potato(programs, Path(name), items=ITEMS) as (port, server):
            theirs = Contender(Crowd(port, potato.Annotator), [server])
            for _ in range(ROUNDS):
                ours.count(seconds)
                theirs.count(seconds)
        their_stored = potato.stored_answers(Path(name))
    ratios = [own / other for own, other in zip(ours.rates, theirs.rates, strict=True)]
    return {
        "answers_per_second": round(median(ours.rates), 1),
        "ratio_to_potato": round(median(ratios), 1),
        "ratios": [round(ratio, 1) for ratio in ratios],
        "throughput": ours.figures(lab.query("SELECT count(*) FROM evaluation_answer")[0][0]),
        "potato": {"version": potato.VERSION} | theirs.figures(their_stored),
    }


def _paid_launch(lab: Lab, market: ProlificSimulator, people: int) -> dict[str, Any]:
    study = lab.draft(items=ITEMS, raters=ceil(people * potato.TRIALS / ITEMS / len(CONDITIONS)))
    terms = ["--recruiter=prolific", "--reward=1.00", "--minutes=5", "--budget=100000"]
    lab.run("study", "recruit", study, *terms)
    lab.run("study", "launch", study, "--confirm=100000")
    wait_until(market.places, "the study to be published")
    crowd = Crowd(lab.port, lambda browser, n, record: PaidRater(browser, market, n, record))
    found = _to_the_end(lab, crowd, people, PAUSE)
    ended = time.monotonic()
    with suppress(TimeoutError):
        wait_until(lambda: len(market.charges) >= found["finished"], "payment", PAYING_WITHIN)
    paid = Counter(charge.person for charge in market.charges)
    return found | {
        "paid": len(paid),
        "paid_twice": paid.total() - len(paid),
        "seconds_from_last_finish_to_last_payment": round(time.monotonic() - ended),
    }


def _to_the_end(lab: Lab, crowd: Crowd, people: int, pause: float) -> dict[str, Any]:
    """Everyone arrives and finishes, in the lab's latest study."""
    crowd.start(people=people, within=people / ARRIVALS_A_SECOND, pause=pause, replaced=False)
    record = crowd.join()
    completed = lab.query(
        "SELECT CAST(flags AS text) FROM evaluation_participation "
        "WHERE state = 'completed' AND study_id = (SELECT max(id) FROM evaluation_study)"
    )
    return _waits(record) | {
        "finished": len(record.finishers),
        "stored_as_completed": len(completed),
        "careless": len(record.careless_finishers),
        "flags": dict(Counter(flag for (flags,) in completed for flag in json.loads(flags))),
    }


def _waits(record: Record) -> dict[str, Any]:
    def milliseconds(seconds: list[float], percentile: int) -> float | None:
        return round(float(np.percentile(seconds, percentile)) * 1000, 1) if seconds else None

    return {
        "people": len(record.arrival_seconds),
        "answers": len(record.answer_seconds),
        **{f"p{each}_ms": milliseconds(record.answer_seconds, each) for each in (50, 95, 99)},
        # Four requests, from the consent form to the first trial.
        "arrival_p95_ms": milliseconds(record.arrival_seconds, 95),
        "finish_p95_ms": milliseconds(record.finish_seconds, 95),
        "errors": error_count(record),
    }


def measure(options: argparse.Namespace) -> dict[str, Any]:
    parts = [options.only] if options.only else list(PARTS)
    result: dict[str, Any] = {"simulated": True}
    if parts != ["embedded"]:
        with ProlificSimulator() as market, running_lab(env=market.environment() | PUBLIC) as lab:
            if "throughput" in parts:
                print("Measuring throughput", file=sys.stderr)
                result |= _throughput(lab, potato.installed(options.potato), options.seconds)
            if "launch" in parts:
                print("Measuring a paid launch", file=sys.stderr)
                result |= _paid_launch(lab, market, options.people)
    if "embedded" in parts:
        print("Measuring the embedded server", file=sys.stderr)
        people = min(options.people, EMBEDDED_PEOPLE)
        with running_lab(embedded=True) as lab:
            crowd = _by_link(lab, people * potato.TRIALS)
            result["embedded"] = _to_the_end(lab, crowd, people, EMBEDDED_PAUSE)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--seconds", type=float, default=8, help="of each throughput count")
    parser.add_argument("--people", type=int, default=1000, help="at the launch")
    parser.add_argument("--potato", type=Path, metavar="VENV", help="where it is, or should go")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result = measure(options)
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
