"""Kill every process in turn while people answer, and count what the database kept.

Each client notes an answer once it has the next page, and sends it again until then, as our
pages do. The database is compared with those notes.
"""

import argparse
import json
import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.crowd import Crowd, Rater, Record
from benchmarks.servers import Lab, running_lab, wait_until

PEOPLE, PAUSE = 30, 0.1  # seconds between a person's answers
VICTIMS = ("web", "postgres", "redis", "web", "postgres", "worker", "scheduler")
ANSWERS_BETWEEN_KILLS = 60
SMALL_DISK = 2**30


def tally(record: Record, stored: list[tuple], counted: list[tuple]) -> dict[str, int]:
    """`stored` has each answer's serial, values and sitting; `counted` each finished sitting."""
    copies = Counter(serial for serial, _, _ in stored)
    values = {serial: given for serial, given, _ in stored}
    sitting_of = {serial: sitting for serial, _, sitting in stored}
    sizes, trials = Counter(sitting for _, _, sitting in stored), dict(counted)
    return {
        "acknowledged": len(record.acknowledged),
        "stored": len(stored),
        "lost": sum(values.get(serial) != given for serial, given in record.acknowledged.items()),
        "duplicated": sum(count - 1 for count in copies.values()),
        "finishers": len(record.finishers),
        "finished_without_every_answer": sum(
            not len(given) == sizes[sitting] == trials.get(sitting)
            for given in record.finishers
            for sitting in [sitting_of.get(given[0])]
        ),
        "requests_sent_again": len(record.retries),
        # Anything but the page after the one that was answered.
        "errors": len(record.errors),
    }


def _under_load(lab: Lab, answers: int, trouble: Callable[[Record], None]) -> dict[str, int]:
    entry = lab.open_study(answers=answers)
    crowd = Crowd(lab.port, lambda b, n, record: Rater(b, entry, n, record), persistent=True)
    crowd.start(people=PEOPLE, pause=PAUSE)
    _await_answers(crowd.record)
    trouble(crowd.record)
    record = crowd.stop()
    answers_sql = 'SELECT page_ms, CAST("values" AS text), participation_id FROM evaluation_answer'
    stored = [(serial, json.loads(given), who) for serial, given, who in lab.query(answers_sql)]
    finished = lab.query(
        "SELECT p.id, b.size FROM evaluation_participation p "
        "JOIN evaluation_block b ON b.id = p.block_id WHERE p.finished_at IS NOT NULL"
    )
    return tally(record, stored, finished)


def _await_answers(record: Record) -> None:
    wanted = len(record.acknowledged) + ANSWERS_BETWEEN_KILLS
    try:
        wait_until(lambda: len(record.acknowledged) >= wanted, "people to go on answering")
    except TimeoutError as error:
        met = Counter(record.errors + record.retries)
        raise SystemExit(f"{error} They met: {dict(met)}") from None


def _kills(lab: Lab, victims: Sequence[str], kills: int) -> dict[str, Any]:
    chance, killed = random.Random(0), Counter[str]()

    def trouble(record: Record) -> None:
        for name in islice(cycle(victims), kills):
            time.sleep(chance.uniform(0, 0.5))
            killed[name] += lab.processes[name].alive
            title = "serve, on SQLite" if lab.embedded else name
            print(f"Kill {killed.total()} of {kills}: {title}", file=sys.stderr)
            lab.processes[name].kill()
            lab.start(name)
            _await_answers(record)

    found = _under_load(lab, kills * 1000 + 5000, trouble)
    return {"kills": killed.total(), "killed": dict(killed)} | found


def _deployed(kills: int) -> dict[str, Any]:
    with running_lab() as lab:
        return _kills(lab, VICTIMS, kills)


def _embedded(kills: int) -> dict[str, Any]:
    with running_lab(embedded=True) as lab:
        found = _kills(lab, ["web"], kills)
        return found | {"integrity_check": lab.query("PRAGMA integrity_check")[0][0]}


def _killed_job() -> dict[str, Any]:
    with running_lab() as lab:
        return _job(lab)


def _job(lab: Lab) -> dict[str, Any]:
    """A rehearsal, whose worker, broker and database are killed while it is running."""
    study = lab.draft(items=200, raters=3)
    rehearsal = lab.python(
        "from evaluation.models import Study\n"
        "from evaluation.workflows.rehearsal import start_rehearsal\n"
        f"print(start_rehearsal(study=Study.objects.get(pk={study})).pk)"
    )
    theirs = f"SELECT id FROM evaluation_participation WHERE study_id = {int(rehearsal)}"

    def answers() -> int:
        sql = f"SELECT count(*) FROM evaluation_answer WHERE participation_id IN ({theirs})"
        return int(lab.query(sql)[0][0])

    def kill_once_working(names: list[str]) -> int:
        before = answers()
        wait_until(lambda: answers() > before + 20, "the job to go on", 300)
        for name in names:
            lab.processes[name].kill()
        for name in names:
            lab.start(name)
        return answers()

    killed_at = [kill_once_working(names) for names in (["redis", "worker"], ["postgres"])]
    state = "SELECT state, attempts FROM evaluation_job WHERE finished_at IS NOT NULL"
    wait_until(lambda: lab.query(state), "the job to end", 600)
    [(ended, attempts)] = lab.query(state)
    return {"state": ended, "attempts": attempts, "killed_at": killed_at, "answers": answers()}


def _full_disk(disk: Path) -> dict[str, int]:
    with running_lab(disk=disk) as lab:

        def trouble(record: Record) -> None:
            ballast = lab.folder / "ballast"
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**16))
            wait_until(lambda: len(record.retries) > 10 * PEOPLE, "the full disk to be felt")
            ballast.unlink()
            lab.start("postgres")  # It stops when it cannot write its log.
            _await_answers(record)

        return _under_load(lab, 20_000, trouble)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=56, help="with PostgreSQL")
    parser.add_argument("--sqlite-kills", type=int, default=20, help="of `serve`, on SQLite")
    parser.add_argument(
        "--small-disk", type=Path, metavar="FOLDER", help="also fill this disk, of 1 GB at most"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > SMALL_DISK:
        parser.error("That disk is larger than 1 GB. Mount a small one, such as a 300 MB tmpfs.")

    # Nothing here is timed, and much of it is waiting, so three installations run at once.
    with ThreadPoolExecutor() as pool:
        deployed = pool.submit(_deployed, options.kills)
        embedded, job = pool.submit(_embedded, options.sqlite_kills), pool.submit(_killed_job)
    result = {"simulated": True} | deployed.result() | {"job": job.result()}
    result |= {"sqlite_kills": embedded.result()["kills"], "sqlite": embedded.result()}
    if options.small_disk:
        result["full_disk"] = _full_disk(options.small_disk)
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
