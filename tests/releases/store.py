"""Stores a small home from this release, for later releases to open. Never redo an old one.

Run `python -m tests.releases.store` before each release. Every answer in it is simulated.
"""

import json
import os
import random
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import django

TEXT = "The dog with the cat and horse and wolf."
SECRET_KEY = "not-a-secret-this-key-belongs-to-a-test-and-signs-only-simulated-sittings"


def tiny_training(scratch):
    """The real job, in this process so that its models can be made a few kilobytes."""
    from django.core.files import File

    from evaluation.core.projects import project_named
    from evaluation.corpora.uploads import import_corpus
    from evaluation.jobs.runner import run_job
    from evaluation.jobs.torch_work import FUNCTIONS
    from evaluation.training import crossfit as training
    from modeling.catalog import PRESETS
    from modeling.tagging.lexicon import term_table
    from tests.support.samples import WORDS, write_corpus

    with write_corpus(scratch / "corpus.csv", per_topic=20).open("rb") as file:
        corpus = import_corpus(project=project_named(), file=File(file, name="corpus.csv"))
    terms = [(word, topic.lower()) for topic, words in WORDS.items() for word in words.split()[::2]]
    started = training.start_training(
        corpus=corpus, knowledge=term_table(terms), preset="paper", folds=2
    )
    tiny = replace(PRESETS["paper"], vector_size=8, gru_size=4, batch_size=4, learning_rate=0.03)
    here = SimpleNamespace(call=lambda name, **arguments: FUNCTIONS[name](**arguments))
    with (
        patch.dict(PRESETS, paper=tiny),
        patch.object(training, "TorchProcess", lambda: nullcontext(here)),
    ):
        run_job(started.job.pk)
    started.job.refresh_from_db()
    assert started.job.done, started.job.message
    return started


def simulated_study(training):
    """A closed study, and an open one with the address of someone who is part-way through."""
    from django.test import Client

    from evaluation.studies.drafts import create_study
    from evaluation.studies.launch import close_study, launch_study
    from evaluation.training.explanations import build_explanations
    from tests.support.samples import Person

    explanations = build_explanations(training=training, items=6, fallback="nearest")
    client, chance, studies = Client(SERVER_NAME="localhost"), random.Random(0), []
    for name in ("Finished (simulated)", "Under way (simulated)"):
        study = create_study(explanations=explanations, name=name, raters=2, block_size=4)
        study.simulated = True
        study.save()
        studies.append(launch_study(study=study))
    for number in range(studies[0].planned_blocks):
        person = Person(client, studies[0], f"simulated-{number}").start()
        while not person.code:
            answer = {"fits": chance.choice(["yes", "no"]), "confidence": chance.randint(1, 4)}
            person.answer(**answer, page_ms=chance.randint(2000, 9000))
    close_study(study=studies[0])
    studies[0].refresh_from_db()
    return studies[0], Person(client, studies[1], "simulated-late").start().answer().address


def store(target, scratch):
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from evaluation.reports.downloads import StudyReport
    from evaluation.reports.results import study_table8
    from evaluation.studies.study_file import study_files
    from modeling.classifier import Classifier

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin")  # With no password.
    training = tiny_training(scratch)
    study, address = simulated_study(training)
    home, model = scratch / "home", training.trained.get(name="kw-attn").folder + "/fold-0"
    reading = Classifier.load(home / "files" / model).predict([TEXT])[0]
    expected = {
        "simulated": True,
        "table8": study_table8(study).to_records(),
        "address": address,
        "model": model,
        "reading": {"text": TEXT, "label": reading.label, "probability": reading.probability},
    }
    target.mkdir()
    (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    (target / "archive.zip").write_bytes(StudyReport(study).file("archive.zip"))
    for name, text in study_files(study).items():
        (target / name).write_text(text, encoding="utf-8")
    call_command("backup", target / "backup.zip")
    pack_home(scratch, target)


def pack_home(scratch, target):
    with closing(sqlite3.connect(scratch / "home" / "database.sqlite3")) as database:
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    passing = shutil.ignore_patterns("*.lock", "*-wal", "*-shm")
    kept = shutil.copytree(scratch / "home", scratch / "kept", ignore=passing)
    shutil.make_archive(target / "home", "zip", kept)


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory() as folder:
        for name in [n for n in os.environ if n.startswith(("STUDYPLATFORM_", "CELERY_"))]:
            del os.environ[name]
        os.environ.update(
            DJANGO_SETTINGS_MODULE="studyplatform.settings",
            STUDYPLATFORM_HOME=f"{folder}/home",
            DATABASE_URL="",
        )
        Path(folder, "home").mkdir()
        Path(folder, "home", "secret-key").write_text(SECRET_KEY + "\n")
        django.setup()
        yield Path(folder)


if __name__ == "__main__":
    with scratch_home() as folder:
        store(Path(__file__).with_name(version("studyplatform")), folder)
