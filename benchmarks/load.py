"""Participants over real HTTP on loopback, against gunicorn with PostgreSQL, and against Potato.

An answer includes getting the next trial. The clients run on the same machine as the servers.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import potato
from benchmarks.crowd import Crowd, Rater, Record
from benchmarks.servers import Lab, running_lab, wait_until

ITEMS = 200
HURRIED_PEOPLE, WARM_UP = 20, 5
ARRIVING_WITHIN, PAUSE, STAYING = 60, 10, 30  # seconds
FASTEST = 1200  # answers a second that the hurried study has places for
PARTS = ("throughput", "launch", "embedded")


def _crowd(lab: Lab, answers: float) -> Crowd:
    entry = lab.open_study(answers=answers, items=ITEMS)
    return Crowd(lab.port, lambda browser, number, record: Rater(browser, entry, number, record))


def _hurry(crowd: Crowd, seconds: float) -> tuple[float, Record]:
    """Answers a second from people who never pause. The time spent on arrivals is in it."""
    crowd.start(people=HURRIED_PEOPLE)
    # Potato's first answer takes seconds, which must not count against it.
    wait_until(lambda: len(crowd.record.answered_at) > 5 * HURRIED_PEOPLE, "the first answers")
    time.sleep(WARM_UP)
    start = time.monotonic()
    time.sleep(seconds)
    record = crowd.stop()
    return sum(start <= at < start + seconds for at in record.answered_at) / seconds, record


def _launch(lab: Lab, people: int) -> dict[str, Any]:
    crowd = _crowd(lab, people * potato.TRIALS * 1.1)
    crowd.start(people=people, within=ARRIVING_WITHIN, pause=PAUSE)
    time.sleep(ARRIVING_WITHIN + STAYING)
    record = crowd.stop()
    p50, p95, p99 = np.percentile(record.answer_seconds, [50, 95, 99]) * 1000
    return {
        "people": len(record.arrival_seconds),
        "answers": len(record.answer_seconds),
        "p50_ms": round(p50, 1),
        "p95_ms": round(p95, 1),
        "p99_ms": round(p99, 1),
        # Four requests, from the consent form to the first trial.
        "arrival_p95_ms": round(float(np.percentile(record.arrival_seconds, 95)) * 1000, 1),
        "errors": _errors(record),
    }


def _errors(record: Record) -> int:
    for error in set(record.errors):
        print(error, file=sys.stderr)
    return len(record.errors)


def _throughput(options: argparse.Namespace) -> dict[str, Any]:
    program = potato.installed(options.potato)
    with running_lab() as lab:
        ours, record = _hurry(_crowd(lab, FASTEST * (WARM_UP + options.seconds)), options.seconds)
        [(stored,)] = lab.query("SELECT count(*) FROM evaluation_answer")
    with tempfile.TemporaryDirectory() as name:
        with potato.running_potato(program, Path(name), items=ITEMS) as port:
            theirs, their_record = _hurry(Crowd(port, potato.Annotator), options.seconds)
        their_stored = potato.stored_answers(Path(name))
    return {
        "answers_per_second": round(ours, 1),
        "ratio_to_potato": round(ours / theirs, 1),
        "throughput": {
            "sent": len(record.answered_at),
            "stored": stored,
            "errors": _errors(record),
        },
        "potato": {
            "version": potato.VERSION,
            "answers_per_second": round(theirs, 1),
            "sent": len(their_record.answered_at),
            "stored": their_stored,
            "errors": _errors(their_record),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--seconds", type=float, default=20, help="of each throughput count")
    parser.add_argument("--people", type=int, default=1000, help="at the launch")
    parser.add_argument("--potato", type=Path, metavar="VENV", help="where it is, or should go")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    result: dict[str, Any] = {"simulated": True}
    for part in [options.only] if options.only else PARTS:
        print(f"Measuring: {part}", file=sys.stderr)
        if part == "throughput":
            result |= _throughput(options)
            continue
        with running_lab(embedded=part == "embedded") as lab:
            found = _launch(lab, 200 if lab.embedded else options.people)
        result |= {"embedded": found} if lab.embedded else found
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
