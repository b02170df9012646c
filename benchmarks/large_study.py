"""The admin, the exports and a late arrival, in a study that holds 400,000 simulated answers.

Times are whole replies over HTTP on loopback, from gunicorn with PostgreSQL. Then, on SQLite,
one rater of another study answers throughout several long jobs, and notes the longest wait.
"""

import argparse
import json
import sys
import time
from math import ceil
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import httpx

from benchmarks.crowd import Browser, Crowd, Rater, Record, error_count
from benchmarks.servers import CONDITIONS, Lab, running_lab, wait_until

ITEMS, TRIALS, LATECOMERS = 400, 20, 10
MOST_ITEMS = 10_000  # that a table of explanations may have
BYSTANDER_PAUSE = 0.05  # seconds between the answers of the other study's rater
PAGES = {
    "home": "",
    "studies": "studies/",
    "study": "studies/{study}/",
    "monitor": "studies/{study}/progress/",
    "people": "studies/{study}/people/",
    "last_people": "studies/{study}/people/?page=1000000",
    "find_person": "studies/{study}/people/?find=simulated-7",
    "people.csv": "studies/{study}/people.csv",
    "answers.csv": "studies/{study}/files/answers.csv",
}
# In SQL, because answering through the pages would take half an hour.
FILL = """
SELECT setseed(0);
INSERT INTO evaluation_participant
    (id, project_id, recruiter, external_id, identified, simulated, pseudonym)
SELECT b.id, s.project_id, 'link', 'simulated-' || b.id, true, true, 'P-' || b.id
FROM evaluation_block b JOIN evaluation_study s ON s.id = b.study_id WHERE b.number <= {people};
SELECT setval('evaluation_participant_id_seq', max(id)) FROM evaluation_participant;
INSERT INTO evaluation_participation
    (study_id, participant_id, block_id, state, token, completion_code, step, stage, answered,
    responses, flags, exclusion_reason, excluded_by_rule, started_at, active_at, lease_until,
    finished_at, bonus)
SELECT study_id, id, id, 'completed', md5(id::text), 'SIMULATED', size + 1, 'finished', size,
    '{{}}', '[]', '', false, now() - interval '5 minutes', now(), now(), now(), 0
FROM evaluation_block WHERE number <= {people};
UPDATE evaluation_block SET times_issued = 1 WHERE number <= {people};
INSERT INTO evaluation_answer
    (participation_id, trial_id, "values", page_ms, server_ms, signals, created_at)
SELECT p.id, t.id, jsonb_build_object(
        'fits', CASE WHEN random() < .6 + p.id % 4 * .05 + t.item_id % 3 * .05
            THEN 'yes' ELSE 'no' END,
        'confidence', 1 + floor(random() * (3 + t.item_id % 2))::int + p.id % 2),
    2000 + random() * 6000 + p.id % 7 * 300, 9000, '[]', now()
FROM evaluation_participation p JOIN evaluation_trial t ON t.block_id = p.block_id;
ANALYZE;
"""
IMPORT_AND_DELETE = """
from django.core.files import File
from evaluation.core.projects import project_named
from evaluation.corpora.uploads import delete_corpus, import_corpus
from evaluation.stimuli.imported_explanations import import_explanations
from evaluation.stimuli.sets import delete_explanations

with open({table!r}, "rb") as file:
    table, project = File(file), project_named()
    delete_explanations(explanations=import_explanations(project=project, file=table))
    delete_corpus(corpus=import_corpus(project=project, file=table, text_column="explanation"))
"""


def _fetched(client: httpx.Client, path: str) -> dict[str, float]:
    started, first, size = time.monotonic(), 0.0, 0
    with client.stream("GET", path) as reply:
        for part in reply.raise_for_status().iter_bytes():
            first, size = first or time.monotonic(), size + len(part)
    return {
        "first_byte_seconds": round(first - started, 2),
        "seconds": round(time.monotonic() - started, 2),
        "megabytes": round(size / 1e6, 2),
    }


def _made_by_a_job(client: httpx.Client, study: int) -> dict[str, Any]:
    """As a browser gets them: a page of progress first, and then each file once it is ready."""
    started, found = time.monotonic(), {}
    table8 = f"/admin/studies/{study}/files/table8.csv"
    client.get(table8, headers={"Accept": "text/html"}, follow_redirects=True).raise_for_status()
    found["progress_page"] = {"seconds": round(time.monotonic() - started, 2)}
    for name in ("table8.csv", "archive.zip"):
        path = f"/admin/studies/{study}/files/{name}"
        while client.get(f"{path}/progress/").raise_for_status().status_code == 200:
            time.sleep(1)
        ready = round(time.monotonic() - started, 1)
        found[name] = {"ready_after_seconds": ready} | _fetched(client, path)
    return found


def _latecomers(lab: Lab, entry: str) -> dict[str, float]:
    record, arrivals, answers = Record(), [], []
    for number in range(LATECOMERS):
        rater = Rater(Browser(lab.port, record), entry, -1 - number, record)
        started, more = time.monotonic(), True
        rater.arrive()
        arrivals.append(time.monotonic() - started)
        while more:
            started = time.monotonic()
            more = rater.answer()
            answers.append(time.monotonic() - started)
    return {
        "arrival_median_ms": round(median(arrivals) * 1000, 1),
        "answer_median_ms": round(median(answers) * 1000, 1),
    }


def _raters(answers: int) -> int:
    return ceil((answers + LATECOMERS * TRIALS) / ITEMS / len(CONDITIONS))


def on_postgres(answers: int) -> dict[str, Any]:
    people, raters = ceil(answers / TRIALS), _raters(answers)
    with running_lab() as lab:
        study, started = lab.draft(items=ITEMS, raters=raters), time.monotonic()
        entry = lab.launch(study)
        result: dict[str, Any] = {"launch_seconds": round(time.monotonic() - started, 1)}
        lab.query(FILL.format(people=people))
        [(result["answers"],)] = lab.query("SELECT count(*) FROM evaluation_answer")
        result |= _latecomers(lab, entry)
        link = urlsplit(lab.run("signin").split()[-1])
        with httpx.Client(base_url=lab.address, timeout=600, trust_env=False) as client:
            client.get(f"{link.path}?{link.query}", follow_redirects=True)
            for name, path in PAGES.items():
                print(f"Fetching {name}", file=sys.stderr)
                result[name] = _fetched(client, "/admin/" + path.format(study=study))
            result |= _made_by_a_job(client, study)
            result["results_while_fitting"] = _fetched(client, f"/admin/studies/{study}/results/")
            fitted = "SELECT finished_at - started_at, state FROM evaluation_job"
            wait_until(lambda: lab.query(fitted)[0][0], "the report", 1800)
            [(taken, result["report_job"])] = lab.query(fitted)
            result["report_job_seconds"] = round(taken.total_seconds())
            result["results"] = _fetched(client, f"/admin/studies/{study}/results/")
    return result


def on_sqlite(answers: int) -> dict[str, Any]:
    """Each job is a command beside `serve`, so the two processes meet at SQLite's own lock."""
    with running_lab(embedded=True) as lab:
        entry, large = (
            lab.open_study(answers=20_000),
            lab.draft(items=ITEMS, raters=_raters(answers)),
        )
        table = lab.explanations_file(min(MOST_ITEMS, answers // 40))
        jobs = {
            "launch": lambda: lab.launch(large),
            "import_and_delete": lambda: lab.python(IMPORT_AND_DELETE.format(table=str(table))),
            "backup": lambda: lab.run("backup", lab.folder / "backup.zip"),
        }
        crowd = Crowd(lab.port, lambda browser, n, record: Rater(browser, entry, n, record))
        record, found = crowd.record, {}
        crowd.start(people=1, pause=BYSTANDER_PAUSE)
        wait_until(lambda: record.finishers, "the first sitting")
        crowd.stop()
        for name, job in jobs.items():
            print(f"On SQLite: {name}", file=sys.stderr)
            record.answer_seconds.clear()
            record.arrival_seconds.clear()
            crowd.start(people=1, pause=BYSTANDER_PAUSE)
            started = time.monotonic()
            job()
            seconds = time.monotonic() - started
            crowd.stop()
            waits = record.answer_seconds + record.arrival_seconds
            found[name] = {
                "seconds": round(seconds, 1),
                "answers_meanwhile": len(record.answer_seconds),
                "longest_wait_seconds": round(max(waits), 2),
            }
    return {
        "longest_wait_seconds": max(each["longest_wait_seconds"] for each in found.values()),
        "sqlite": found | {"errors": error_count(record)},
    }


PARTS = {"postgres": on_postgres, "sqlite": on_sqlite}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=400_000)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result: dict[str, Any] = {"simulated": True}
    for name, measure in PARTS.items():
        if options.only in (None, name):
            result |= measure(options.answers)
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
