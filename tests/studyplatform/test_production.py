"""The processes of the Compose file, without containers."""

import itertools
import sys
from types import SimpleNamespace

import httpx
import pytest

from tests.support.installation import Installation
from tests.support.programs import eventually, free_port
from tests.support.samples import Person, hidden_fields, write_corpus

GUNICORN = [sys.executable, "-m", "gunicorn", "-c", "python:studyplatform.gunicorn"]
SIMULATED_STUDY = """
from evaluation.studies.launch import launch_study
from tests.support.samples import make_study
study = make_study(launch=False)
study.simulated = True
study.save()
print(launch_study(study=study).entry_path)
"""


class Balancer:
    """One browser, whose requests go to each server in turn."""

    def __init__(self, browser, addresses):
        self.browser, self.addresses = browser, itertools.cycle(addresses)

    def get(self, path):
        return self.browser.get(next(self.addresses) + path)

    def post(self, path, data, follow=True, **more):
        reply = self.browser.post(next(self.addresses) + path, data=data, **more)
        assert reply.is_success, reply.text
        # As Django's test client has it.
        return SimpleNamespace(content=reply.content, request={"PATH_INFO": reply.url.path})


def is_up(server, address):
    assert server.poll() is None, server.log.read_text()
    try:
        return httpx.get(f"{address}/healthz").is_success
    except httpx.TransportError:
        return False


@pytest.mark.redis
@pytest.mark.postgres
def test_two_servers_and_two_workers_share_only_the_database_broker_and_bucket(
    installation, redis_url, bucket
):
    folder, binds = installation.folder, [f"127.0.0.1:{free_port()}" for _ in range(2)]
    addresses = [f"http://{bind}" for bind in binds]
    installation.env |= bucket.env | {
        "CELERY_BROKER_URL": redis_url,
        "STUDYPLATFORM_SECRET_KEY": "shared by every process of this test, and nothing else",
        "STUDYPLATFORM_PUBLIC_URL": addresses[0],
    }

    def start(*arguments, **options):
        home = folder / f"machine-{len(installation.processes)}"
        return installation.start(*arguments, STUDYPLATFORM_HOME=str(home), **options)

    # These find an empty database at the same moment, and each migrates it.
    start("worker", "--queue", "default"), start("worker", "--queue", "training")
    start("scheduler")
    flags = ["--workers", 1, "--no-control-socket"]  # That would be the one in the user's home.
    servers = [start("--bind", bind, *flags, program=GUNICORN) for bind in binds]
    link = installation.run("signin").stdout.strip()  # It makes the first administrator.
    eventually(lambda: all(map(is_up, servers, addresses)))

    with httpx.Client(follow_redirects=True, timeout=300) as browser:
        site = Balancer(browser, addresses)
        assert "Upload a corpus" in browser.get(link).text
        assert site.get("/static/evaluation/participant.css").is_success
        form = hidden_fields(site.get("/admin/corpora/upload/"))
        files = {"file": write_corpus(folder / "corpus.csv", per_topic=20).read_bytes()}
        corpus = site.post("/admin/corpora/upload/", form, files=files).request["PATH_INFO"]
        form = hidden_fields(site.get(corpus)) | {"text_column": "text", "label_column": "label"}
        site.post(corpus, form)

        (folder / "terms.csv").write_text("term,concept\ndog,animal\n")
        choices = "--models attn --preset paper --folds 2 --knowledge table --knowledge-file"
        assert installation.json("train", 1, *choices.split(), "terms.csv")["documents"] == 60

        study = SimpleNamespace(entry_path=installation.python(SIMULATED_STUDY))
        assert all(Person(site, study).start().finish().code for _ in range(2))

    assert installation.query("SELECT count(*) FROM evaluation_answer") == 6
    checks = installation.json("doctor", "--timeout", 120)["checks"]
    assert {check["status"] for check in checks.values()} == {"ok"}
    assert checks["worker"]["detail"].startswith("2 answered")

    assert sum(each.key.endswith(".safetensors") for each in bucket.objects.all()) == 2
    assert not list(folder.glob("*/files"))
    assert not any("Traceback" in each.log.read_text() for each in installation.processes)


def test_an_https_installation_passes_djangos_checks_and_never_redirects_in_circles(tmp_path):
    installation = Installation(tmp_path, database_url="")
    installation.env["STUDYPLATFORM_PUBLIC_URL"] = "https://study.example.org"
    lines = installation.python(
        "from django.core.management import call_command\n"
        "from django.test import Client\n"
        "call_command('check', deploy=True, fail_level='DEBUG')\n"
        "for said in ({'x-forwarded-proto': 'http'}, {'x-forwarded-proto': 'https'}, {}):\n"
        "    reply = Client().get('/healthz', headers=said | {'host': 'study.example.org'})\n"
        "    print(reply.get('Location'), 'Strict-Transport-Security' in reply)"
    ).splitlines()
    assert "no issues" in lines[0]
    assert lines[1:] == ["https://study.example.org/healthz False", "None True", "None True"]
