import csv
import json
import re
import socket
import stat
from pathlib import Path

import httpx
import pytest

from tests.support.installation import MANAGE, installed
from tests.support.programs import eventually
from tests.support.samples import write_corpus

SAMPLE_STUDY = "from tests.support.samples import make_study; make_study(launch=False, raters={})"
# At the demo's real size, its rehearsal is launched by the job and not at once.
DEMO_AS_IF_LARGE = """
from django.core.management import call_command
from evaluation.workflows import rehearsal

rehearsal.ROWS_A_TURN = 100
call_command("demo", "--no-serve", "--json", "--items=30", "--corpus", {corpus!r})
"""


def test_each_step_is_a_command(installation):
    corpus = write_corpus(installation.folder / "corpus.csv", header=("Post", "Topic"))
    trained = installation.json("train", corpus, "--text", "post", "--label", "topic", "--folds", 2)
    assert trained["documents"] == 120
    assert all(model["macro_f1"] > 0.9 for model in trained["models"].values())
    assert len(list(installation.folder.glob("home/files/models/**/*.safetensors"))) == 4

    short = installation.run("explain", "--items", 200)
    assert short.returncode == 1 and "Animals" in short.stderr
    explained = installation.json("explain", "--items", 12, "--fallback", "nearest")
    assert any(" as a(n) " in i["explanations"]["kw-same-number"] for i in explained["sample"])
    shown = [item["explanations"] for item in explained["sample"]]
    with_concept = sum(each["kw-same-number"].count(" as a(n) ") for each in shown)
    assert explained["concept_share"] == with_concept / (12 * 6)
    looks = [{frozenset(text.replace("_", " ").split(", ")) for text in s.values()} for s in shown]
    assert explained["all_differ"] == sum(len(each) == 4 for each in looks)
    fitted = installation.json("explain", "--fallback", "nearest", "--any-items")
    assert fitted["notes"][0].startswith(f"The corpus fills {fitted['items']} items")

    study = installation.json(
        "study",
        "create",
        "--explanations",
        explained["explanations"],
        "--raters",
        2,
        "--block-size",
        6,
    )["study"]
    rehearsal = installation.json("study", "rehearse", study)
    assert (rehearsal["answers"], rehearsal["simulated"]) == (96, True)
    assert installation.json("study", "launch", study)["link"].startswith("http://127.0.0.1:")
    assert installation.json("study", "status", study)["answers"] == 0

    report = installation.json("study", "report", rehearsal["study"], "--out", "out")
    assert [row["answers"] for row in report["table8"]] == [24] * 4
    assert all(row["pred"] > 1.5 for row in report["table8"])
    with Path(report["report"]).with_name("answers.csv").open(encoding="utf-8-sig") as file:
        assert {row["source"] for row in csv.DictReader(file)} == {"simulated"}


def test_the_demo_names_its_fallback_and_a_second_run_reuses_the_work(installation):
    corpus = write_corpus(installation.folder / "corpus.csv")
    first = json.loads(installation.python(DEMO_AS_IF_LARGE.format(corpus=str(corpus))))
    assert (first["items"], first["answers"], first["simulated"]) == (30, 600, True)
    assert [row["condition"] for row in first["table8"]] == [
        "no-concept",
        "kw-same-number",
        "kw-same-length",
        "kw-replacement",
    ]
    assert any("nearest" in note for note in first["notes"])
    assert Path(first["report"]).is_file()

    server = installation.serve("demo", "--corpus", corpus, "--items", 30)
    link = re.search(r"Try the study: +(\S+)", server.log.read_text())[1]
    assert "I agree" in httpx.get(link).text
    assert (
        installation.python("from evaluation.models import Job; print(Job.objects.count())") == "2"
    )


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with installed(tmp_path_factory.mktemp("empty")) as installation:
        (installation.folder / "odd.csv").write_text("words,topic\na,b\nc,d\n")
        yield installation


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train missing.csv", "missing.csv"),
        ("train odd.csv", "words"),
        ("compare odd.csv --models gpt", "gpt"),
        ("explain", "no training yet"),
        ("study launch 7", "no study"),
        ("worker", "CELERY_BROKER_URL"),
    ],
)
def test_bad_input_gets_one_message_and_no_traceback(empty, command, cause):
    done = empty.run(*command.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert len(done.stderr.strip().splitlines()) == 1


def test_a_busy_port_is_named(empty):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = empty.run("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "--port" in done.stderr


def test_the_server_generates_its_secrets_signs_in_by_link_and_passes_doctor(installation):
    server = installation.serve(program=MANAGE)
    for name in ("secret-key", "admin-password"):
        assert stat.S_IMODE((installation.folder / "home" / name).stat().st_mode) == 0o600
    with httpx.Client(follow_redirects=True) as browser:
        assert "has expired" in browser.get(server.signin[:-4]).text
        assert "Upload a corpus" in browser.get(server.signin).text
        assert "URLconf" not in browser.get(f"{server.address}/nowhere/").text
    examined = installation.json("doctor", "--timeout", 120)
    assert examined["ok"] and examined["checks"]["address"]["status"] == "warning"


def test_the_web_process_never_imports_torch(empty):
    heavy = empty.python(
        "import sys, studyplatform.urls, studyplatform.server, evaluation.tasks;"
        "print([name for name in ('torch', 'transformers', 'numba') if name in sys.modules])"
    )
    assert heavy == "[]"


@pytest.mark.redis
@pytest.mark.postgres
def test_a_job_survives_its_worker_being_killed(installation, redis_url):
    installation.env["CELERY_BROKER_URL"] = redis_url
    assert installation.run("migrate").returncode == 0
    installation.python(SAMPLE_STUDY.format(25))
    doomed = installation.start("worker")
    installation.start("scheduler")
    waiting = installation.start("study", "rehearse", 1)

    eventually(lambda: installation.query("SELECT count(*) FROM evaluation_answer") > 0)
    doomed.kill()
    doomed.wait()
    assert installation.query("SELECT count(*) FROM evaluation_answer") < 300
    installation.query("UPDATE evaluation_job SET lease_until = now() RETURNING id")
    installation.start("worker")

    assert waiting.wait(timeout=240) == 0, waiting.log.read_text()
    assert installation.query("SELECT count(*) FROM evaluation_answer") == 300
    assert installation.query("SELECT attempts FROM evaluation_job") == 2


SLOW_WORKERS = """
import time
from celery import signals
from studyplatform.server import _start_jobs, app

def slow(*args, consumer=app.amqp.TaskConsumer, **kwargs):
    time.sleep(0.5)
    made = consumer(*args, **kwargs)
    queues.extend(queue.name for queue in made.queues)
    return made

queues, ran, app.amqp.TaskConsumer = [], [], slow
signals.task_postrun.connect(lambda sender, **_: ran.append(sender.name), weak=False)
_start_jobs()
deadline = time.monotonic() + 30
while not ran and time.monotonic() < deadline:
    time.sleep(0.1)
print(*sorted(queues), *ran[:1])
"""


def test_the_server_serves_each_queue_and_sweeps_without_writing_where_it_started(installation):
    assert installation.run("migrate").returncode == 0
    started = installation.python(f"exec({SLOW_WORKERS!r}, {{}})")
    assert started == "default default training evaluation.tasks.sweep"
    assert [path.name for path in installation.folder.iterdir()] == ["home"]
