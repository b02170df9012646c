"""Stores a home in the middle of its work, for later releases to finish. Never redo an old one.

Run `python -m tests.releases.store_under_way` before each release. Every answer is simulated.
"""

import json
import os
from importlib.metadata import version
from pathlib import Path

from tests.releases.store import pack_home, scratch_home

TASKS = {
    "verification": {"foil_share": 0.5},
    "simulation": {"between": True},
    "decision": {},
    "preference": {"raters": 4},
}


def task_study(folder, task):
    from tests.support.samples import FULL_SITTING, imported_study

    design = {"task": task, "name": f"{task} (simulated)", "raters": 2} | TASKS[task]
    return imported_study(folder, **design | FULL_SITTING)


def half_answered(client, folder, task):
    from tests.releases.sittings import take_pages
    from tests.support.samples import Person

    study = task_study(folder, task)
    people = [
        Person(client, study, f"simulated-{n}").consent() for n in range(study.planned_blocks)
    ]
    # The first half finish, the others stop part-way, and the last has only consented.
    for number, person in enumerate(people[:-1]):
        take_pages(person, number, limit=100 if number < len(people) / 2 else 8)
    return study, [person.address for person in people]


def paid_study(client):
    """One person is paid and has a bonus, one is working, and two places are free."""
    from django.conf import settings

    from evaluation.recruiting.bonuses import give_bonus
    from hits.catalog import RECRUITERS
    from tests.recruiting.market import Market
    from tests.support.samples import soup

    settings.PUBLIC_URL = "https://study.example.org"
    with RECRUITERS["prolific"].simulator() as simulator:
        os.environ.update(simulator.environment())
        market = Market("prolific", simulator, client).launch({"raters": 2, "name": "Paid"})
        paid, working = market.complete(), market.arrive().start().answer()
        recruitment = market.sync().recruitment
        give_bonus(
            recruitment=recruitment, people=[paid.row.pk], amount=30, reason="Kind", actor="me"
        )
        market.sync(times=2).wait(hours=1).sync()
        return {
            "study": market.study.pk,
            "finished": paid.address,
            "working": working.address,
            "exit": soup(paid.page).select_one("#exit")["href"],
            "charged": sorted(amount for _, amount in market.paid()),
        }


def model_runs():
    from django.core.files.base import ContentFile

    from evaluation.core.projects import project_named
    from evaluation.corpora.uploads import import_corpus
    from evaluation.jobs.runner import run_job
    from evaluation.models import Job
    from evaluation.training.experiments.services import experiment_summary, start_experiment
    from evaluation.training.ksat.runs import start_run, try_text
    from modeling.comparison.plan import Plan
    from modeling.ksat.scheme import parse_scheme
    from modeling.ksat.settings import Settings
    from modeling.tagging.lexicon import term_table
    from tests.ksat.reviews import SCHEME, TASTY, reviews

    file = ContentFile(reviews(12).to_csv(index=False).encode(), "cafes.csv")
    corpus = import_corpus(project=project_named(), file=file)
    run = start_run(corpus=corpus, scheme=parse_scheme(SCHEME), settings=Settings(folds=2))
    plan = Plan(models=["attn"], preset="paper", folds=2)
    experiment = start_experiment(
        corpus=corpus, plan=plan, knowledge=term_table([("soup", "dish")])
    )
    while job := Job.objects.filter(state="queued").order_by("pk").first():
        run_job(job.pk)
    assert not Job.objects.exclude(state="done").values_list("message")
    run.refresh_from_db(), experiment.refresh_from_db()
    text = f"{TASTY}."
    return {
        "ksat": {"text": text, "probabilities": try_text(run, text)[0].probabilities},
        "experiment": experiment_summary(experiment),
    }


def store(target, scratch):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from tests.releases.sittings import finish_and_report

    call_command("migrate", verbosity=0)
    client, researcher = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    admin = User.objects.create_superuser("admin")  # With no password.
    studies = {task: half_answered(client, scratch, task) for task in TASKS}
    expected = {"simulated": True, **model_runs(), "paid": paid_study(client)}
    target.mkdir()
    pack_home(scratch, target)

    # This release finishes its own copy, which is what later ones must match.
    researcher.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    for task, (study, addresses) in studies.items():
        found = finish_and_report(client, researcher, study, addresses, scratch / task)
        record = {"study": study.pk, "hash": study.frozen_hash, "addresses": addresses, **found}
        (target / f"{task}.json").write_text(json.dumps(record, indent=1) + "\n")
    (target / "work.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    with scratch_home() as folder:
        store(Path(__file__).with_name(f"{version('studyplatform')}-under-way"), folder)
