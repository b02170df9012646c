import json
import shutil
import subprocess
from collections.abc import Iterator

import pytest
from django.core.files import File
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.jobs import torch_work
from evaluation.jobs.child import TorchProcess
from evaluation.jobs.runner import run_job
from evaluation.models import ExplanationSet, Job, Prediction, Training
from evaluation.models.experiments import Experiment
from evaluation.training.experiments.exports import latex_table
from evaluation.training.explanations import build_explanations
from modeling.comparison.runs import Runner
from modeling.comparison.tables import Table
from modeling.errors import ModelingError
from tests.support.samples import soup, write_corpus

TERMS = "\ufeffTerm;Concept\r\ndog;<b>animal</b>\r\nsoup;dish\r\nharp;instrument\r\n".encode()
FORM = {"preset": "paper", "knowledge": "table", "device": "cpu", "seed": 0, "folds": 2}


@pytest.fixture
def corpus(transactional_db, tmp_path, monkeypatch):
    """The child's functions run in this process, which saves loading torch for every job."""

    def call(self, function, *, progress=None, on_part=None, **arguments):
        def piped(value):
            return json.loads(json.dumps(value))

        arguments |= {"workers": 1} if "workers" in arguments else {}
        try:
            result = torch_work.FUNCTIONS[function](progress=progress, **piped(arguments))
            return (
                [on_part(*piped(p)) for p in result]
                if isinstance(result, Iterator)
                else piped(result)
            )
        except ModelingError as error:
            raise Refused(str(error)) from error

    monkeypatch.setattr(TorchProcess, "call", call)
    monkeypatch.setattr(TorchProcess, "__enter__", lambda self: self)
    monkeypatch.setattr(TorchProcess, "__exit__", lambda *arguments: None)
    with write_corpus(tmp_path / "corpus.csv", per_topic=16).open("rb") as file:
        return import_corpus(project=project_named("Lab"), file=File(file))


def submit(client, route, corpus, terms=TERMS, **fields):
    file = {"knowledge_file": SimpleUploadedFile("terms.csv", terms)} if terms else {}
    return client.post(reverse(route, args=[corpus.pk]), FORM | file | fields)


def work():
    while job := Job.objects.filter(state="queued").order_by("pk").first():
        run_job(job.pk)


def test_a_failed_fold_resumes_where_it_stopped(admin_client, corpus, monkeypatch):
    started, run = [], Runner.run

    def failing_once(self, wanted, progress):
        started.append(wanted)
        if len(started) == 2:
            raise ModelingError("No memory left.")
        return run(self, wanted, progress)

    monkeypatch.setattr(Runner, "run", failing_once)
    for _ in range(2):  # a double click
        page = submit(admin_client, "experiment-create", corpus, models=["kw-attn"], repeats=1).url
    experiment = Experiment.objects.get()
    assert experiment.name == "corpus.csv, KW-ATTN, paper preset, table concepts"
    admin_client.post(page + "stop/")
    assert Experiment.objects.get().state == "cancelled"
    admin_client.post(page + "resume/")
    work()
    shown = soup(admin_client.get(page)).text
    assert "No memory left." in shown
    assert "1 of 2 folds finished" in shown

    admin_client.post(page + "resume/")
    work()
    assert (len(started), experiment.runs.count(), Experiment.objects.get().state) == (5, 4, "done")
    assert "over 2 test folds" in soup(admin_client.get(page)).text
    assert admin_client.get(page + "files/figure2.pdf").getvalue().startswith(b"%PDF")
    assert admin_client.get(page + "files/learning-curve.pdf").status_code == 404
    admin_client.post(page + "delete/")
    assert not Experiment.objects.exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"terms": None}, "needs a file"),
        ({"terms": b"word,kind\ndog,animal\n"}, "terms.csv has no column"),
        ({"knowledge": "wordnet"}, "reads no file"),
        ({"knowledge": "metamap-output"}, "terms.csv: It has no concepts"),
        ({"folds": 20}, "need at least 20"),
        ({"sizes": "2.5"}, "whole numbers"),
        ({"sizes": "2,500"}, "at least 6, not 2"),
    ],
)
def test_a_bad_choice_is_explained_and_starts_nothing(admin_client, corpus, fields, cause):
    page = submit(admin_client, "experiment-create", corpus, models=["attn"], repeats=1, **fields)
    assert cause in soup(page).select_one(".sp [role=alert]").text
    assert not Job.objects.exists()


def test_chosen_models_supply_conditions_and_read_new_text(admin_client, corpus):
    page = submit(admin_client, "training-create", corpus, models=["attn", "attn-gating-2l"]).url
    work()
    form = {"items": 6, "wording": "plain", "fallback": "nearest", "seed": 0, "controls": "on"}
    admin_client.post(page, form)
    conditions = {each.name: each for each in ExplanationSet.objects.get().conditions.all()}
    assert list(conditions) == ["no-concept", "attn-gating-2l", "random-words", "tfidf-keywords"]
    assert set(conditions["random-words"].faithfulness) == {"comprehensiveness", "sufficiency"}
    assert "concepts removed" in conditions["attn-gating-2l"].faithfulness
    assert all(
        len(s.content["keywords"]) == 6 for c in conditions.values() for s in c.stimuli.all()
    )

    tried = soup(admin_client.post(page + "try/", {"text": "dog cat horse wolf goat <i>"}))
    assert "ATTN: Animals" in tried.text
    assert "dog as a <b>animal</b>" in tried.text

    for prediction in Prediction.objects.filter(document__number__lte=3):
        agreed = prediction.document.number < 3 or prediction.model.name == "attn"
        prediction.label = prediction.reading["label"] = "Wrong" if agreed else "Other"
        prediction.save()
    mixed = build_explanations(
        training=Training.objects.get(), items=8, fallback="nearest", mistakes=0.25
    )
    assert {item.key for item in mixed.items.filter(stimuli__label="Wrong")} == {"1", "2"}
    assert not mixed.items.filter(key="3")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_encoder_is_called(tmp_path):
    table = Table("t", "Table 3. A", ["#D", "p"], [["[a]_b", ".5 ± .1**"]], [r"\input{x} 5% < ~"])
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + "\n"
    (tmp_path / "t.tex").write_text(source + latex_table(table) + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.redis
def test_celery_workers_and_local_processes_give_the_same_scores(installation, redis_url, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.csv", per_topic=8)
    (tmp_path / "terms.csv").write_bytes(TERMS)
    command = ["compare", corpus, "--models", "attn", "--levels", 2, "--preset", "paper"]
    command += ["--folds", 3, "--max-folds", 2]
    command += ["--knowledge", "table", "--knowledge-file", "terms.csv"]
    local = installation.json(*command, "--workers", 2, "--out", "out")
    assert (local["documents"], local["classes"], list(local["models"])) == (24, 3, ["attn"])
    assert len(local["models"]["attn"]["folds"]) == 2
    assert "TF-IDF" in (tmp_path / "out" / "tables.tex").read_text()

    installation.env["CELERY_BROKER_URL"] = redis_url
    installation.start("worker", "--jobs", 2)
    assert installation.json(*command, "--store")["models"] == local["models"]
