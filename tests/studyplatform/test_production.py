"""The processes of the Compose file, without containers, behind Caddy with HTTPS."""

import re
import ssl
import sys
from pathlib import Path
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
# Loopback alone, with an authority of its own that no trust store learns of.
CADDY_OPTIONS = """{
	admin off
	skip_install_trust
	auto_https disable_redirects
	default_bind 127.0.0.1
}
"""


def caddyfile(address, servers):
    """The manual's own, which here passes requests to each server in turn."""
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    site = re.search(r"^study\.example\.org \{.*?^\}", manual, re.DOTALL | re.MULTILINE)[0]
    site = site.replace("study.example.org {", f"{address} {{\ntls internal")
    in_turn = f"{' '.join(servers)} {{\nlb_policy round_robin\n}}"
    return CADDY_OPTIONS + site.replace("127.0.0.1:8000", in_turn)


class Site:
    """A browser, with the replies of Django's test client."""

    def __init__(self, browser):
        self.browser, self.get = browser, browser.get

    def post(self, path, data, follow=True, **more):
        origin = {"Origin": str(self.browser.base_url).rstrip("/")}
        reply = self.browser.post(path, data=data, headers=origin, **more)
        assert reply.is_success, reply.text
        return SimpleNamespace(content=reply.content, request={"PATH_INFO": reply.url.path})


def is_up(server, address, **options):
    assert server.poll() is None, server.log.read_text()
    try:
        return httpx.get(f"{address}/healthz", **options).is_success
    except httpx.TransportError:
        return False


@pytest.mark.caddy
@pytest.mark.redis
@pytest.mark.postgres
def test_two_servers_and_two_workers_share_only_the_database_broker_and_bucket(
    installation, redis_url, bucket
):
    folder, binds = installation.folder, [f"127.0.0.1:{free_port()}" for _ in range(2)]
    addresses = [f"http://{bind}" for bind in binds]
    public = f"https://localhost:{free_port()}"
    installation.env |= bucket.env | {
        "CELERY_BROKER_URL": redis_url,
        "STUDYPLATFORM_SECRET_KEY": "shared by every process of this test, and nothing else",
        "STUDYPLATFORM_PUBLIC_URL": public,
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

    (folder / "Caddyfile").write_text(caddyfile(public, binds))
    own_folders = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    caddy = start("run", "--config", "Caddyfile", program=["caddy"], **own_folders)
    authority = folder / "caddy/pki/authorities/local/root.crt"
    eventually(lambda: is_up(caddy, public, verify=False))
    trust = ssl.create_default_context(cafile=authority)

    with httpx.Client(base_url=public, verify=trust, follow_redirects=True, timeout=300) as browser:
        site, home = Site(browser), browser.get(link)
        assert "Upload a corpus" in home.text and str(home.url).startswith(public)
        assert "max-age=" in home.headers["Strict-Transport-Security"]
        assert {cookie.secure for cookie in browser.cookies.jar} == {True}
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
    installation.env["SSL_CERT_FILE"] = str(authority)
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
