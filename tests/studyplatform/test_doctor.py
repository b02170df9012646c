import errno
import json
import socket
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from django.core.cache import cache

from evaluation.tasks import sweep
from hits.catalog import RECRUITERS
from studyplatform.doctor import checks
from studyplatform.doctor.checks import all_checks
from studyplatform.doctor.findings import examine
from tests.support.installation import Installation
from tests.support.programs import free_port


def finding(name):
    return examine([check for check in all_checks() if check.name == name], 120)[name]


def test_a_new_installation_is_told_to_migrate_and_to_serve(installation):
    done = installation.run("doctor", "--timeout", 120)
    assert done.returncode == 1 and done.stderr.strip().endswith("database, worker.")
    assert "studyplatform migrate" in done.stdout and "studyplatform serve" in done.stdout


def test_services_that_never_answer_are_failures_with_a_fix(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        installation = Installation(tmp_path, f"postgres://user:hidden@{address}/name")
        installation.env |= {
            "CELERY_BROKER_URL": f"redis://:hidden@{address}/0",
            "STUDYPLATFORM_PUBLIC_URL": f"http://{address}",
            "STUDYPLATFORM_S3_URL": f"http://{address}/bucket",
            "STUDYPLATFORM_S3_ACCESS_KEY": "dummy",
            "STUDYPLATFORM_S3_SECRET_KEY": "hidden",
        }
        done = installation.run("doctor", "--json", "--timeout", 2)
    checks = json.loads(done.stdout)["checks"]
    for name in ("database", "broker", "worker", "scheduler", "storage", "address"):
        assert checks[name]["status"] == "failed" and checks[name]["fix"]
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert "hidden" not in done.stdout


@pytest.mark.parametrize("name", RECRUITERS)
def test_a_recruiters_credentials_are_tried(name, monkeypatch):
    with RECRUITERS[name].simulator() as simulator:
        for variable, value in simulator.environment().items():
            monkeypatch.setenv(variable, value)
        assert "credentials work" in finding(name).detail
        monkeypatch.delenv(missing := RECRUITERS[name].client.variables[1])
        assert finding(name).status == "failed" and missing in finding(name).detail


def test_a_public_address_must_be_https_and_answer(settings):
    settings.PUBLIC_URL = "http://study.example.org"
    assert "not HTTPS" in finding("address").detail
    settings.PUBLIC_URL = f"https://127.0.0.1:{free_port()}"
    assert "cannot be reached" in finding("address").detail


def test_a_full_disk_or_a_used_up_quota_is_not_healthy(client, db):
    assert client.get("/healthz").text == "ok"
    with patch("shutil.disk_usage", return_value=SimpleNamespace(free=0)):
        assert client.get("/healthz").status_code == 503
    with patch("studyplatform.views.TemporaryFile", side_effect=OSError(errno.EDQUOT, "quota")):
        assert "disk full" in client.get("/healthz").text


def test_a_server_that_answers_without_sweeping_fails(client, db, monkeypatch):
    monkeypatch.setattr(checks, "_health", lambda address: client.get("/healthz"))
    monkeypatch.setattr(checks.time, "sleep", lambda seconds: None)
    cache.clear()
    assert checks._embedded_sweeps("here").status == "failed"
    sweep()
    assert checks._embedded_sweeps("here").status == "ok"
