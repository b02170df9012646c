"""A paid study on a real server, scheduler and worker, with Redis and PostgreSQL.

Set FULL_SIZE=1 for the paper's 4,000 answers, and add -s to see the figures.
"""

import os
import time

import httpx
import pytest

from hits.catalog import RECRUITERS
from hits.raters import SimulatedRater
from hits.simulators.visitors import Visitors
from tests.support.programs import eventually, free_port

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
ITEMS, CONDITIONS, RATERS, BLOCK = (200, 4, 5, 20) if FULL_SIZE else (2, 2, 2, 2)
ANSWERS = ITEMS * CONDITIONS * RATERS
LAUNCH = f"""
from django.core.management import call_command
from tests.support.samples import make_study
call_command("migrate", verbosity=0)
make_study({ITEMS}, {CONDITIONS}, launch=False, raters={RATERS}, block_size={BLOCK})
call_command("study", *"recruit 1 --recruiter {{}} --reward 1.50 --minutes 5 --budget 500".split())
call_command("study", *"launch 1 --confirm 500".split())
"""


def rater(number):
    return SimulatedRater(
        seed=str(number),
        similarity=lambda first, second: 0.2,
        answering=lambda *_: {"confidence": "3"},
    )


@pytest.mark.redis
@pytest.mark.postgres
@pytest.mark.parametrize("recruiter", RECRUITERS if FULL_SIZE else ["prolific"])
def test_a_study_fills_and_everyone_is_paid_once(installation, redis_url, recruiter):
    def count(rows):
        return installation.query(f"SELECT count(*) FROM evaluation_{rows}")

    def caught_up(condition):
        time.sleep(1)
        # Saves waiting half a minute for each poll.
        installation.query("UPDATE evaluation_recruitment SET sync_due = now() RETURNING id")
        return condition()

    with RECRUITERS[recruiter].simulator() as simulator:
        installation.env |= simulator.environment() | {
            "CELERY_BROKER_URL": redis_url,
            "STUDYPLATFORM_PUBLIC_URL": "https://study.example.org",
        }
        installation.python(LAUNCH.format(recruiter))
        installation.start("worker"), installation.start("scheduler")
        installation.start("serve", "--port", port := free_port())
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as site:
            eventually(lambda: is_up(site) and simulator.places() == ANSWERS // BLOCK, 400)
            visitors = Visitors(simulator, site, rater, seed=1)
            while visitors.send_next():
                pass
            visitors.bring_back_late()

        # MTurk cannot pay someone who never submitted; Prolific pays them by bonus.
        payable = {
            (place.submission, place.person)
            for place in visitors.finished
            if recruiter == "prolific"
            or simulator.assignments[place.submission]["WorkerId"] == place.person
        }
        paid = "action WHERE state = 'confirmed' AND amount > 0"
        eventually(lambda: caught_up(lambda: count(paid) == len(payable)), 600)
        summary = installation.json("study", "payments", 1)

    counted = "SELECT sum(answered) FROM evaluation_participation WHERE state = 'completed'"
    assert installation.query(counted) == ANSWERS
    assert sorted((each.submission, each.person) for each in simulator.charges) == sorted(payable)
    assert float(summary["spent"]) == simulator.spent / 100
    assert simulator.places() == ANSWERS // BLOCK
    assert len(summary["attention"]) == len(visitors.finished) - len(payable)
    print(recruiter, ANSWERS, dict(visitors.behaviour), len(payable), summary["spent"])


def is_up(site):
    try:
        return site.get("/healthz").is_success
    except httpx.ConnectError:
        return False
