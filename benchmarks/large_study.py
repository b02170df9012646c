"""The admin, the exports and a late arrival, in a study that holds 400,000 simulated answers.

Times are whole replies over HTTP on loopback, from gunicorn with PostgreSQL.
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

from benchmarks.crowd import Browser, Rater, Record
from benchmarks.servers import CONDITIONS, Lab, running_lab, wait_until

ITEMS, TRIALS, LATECOMERS = 400, 20, 10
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
    "table8.csv": "studies/{study}/files/table8.csv",
    "archive.zip": "studies/{study}/files/archive.zip",
    "results_while_fitting": "studies/{study}/results/",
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
    finished_at)
SELECT study_id, id, id, 'completed', md5(id::text), 'SIMULATED', size + 1, 'finished', size,
    '{{}}', '[]', '', false, now() - interval '5 minutes', now(), now(), now()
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


def measure(answers: int) -> dict[str, Any]:
    people = ceil(answers / TRIALS)
    raters = ceil((people + LATECOMERS) * TRIALS / ITEMS / len(CONDITIONS))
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
            fitted = "SELECT finished_at - started_at FROM evaluation_job WHERE state = 'done'"
            wait_until(lambda: lab.query(fitted), "the report", 1800)
            result["report_job_seconds"] = round(lab.query(fitted)[0][0].total_seconds())
            result["results"] = _fetched(client, f"/admin/studies/{study}/results/")
    return {"simulated": True} | result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=400_000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result = measure(options.answers)
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
