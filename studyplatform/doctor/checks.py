"""What `doctor` looks at. Nothing here migrates, spends, or leaves anything behind."""

import os
import secrets
import shutil
import time
from contextlib import suppress
from functools import partial

import httpx
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from evaluation.core.addresses import local_address
from evaluation.jobs.kinds import QUEUES
from evaluation.models import Study
from evaluation.models.recruiting import Recruitment
from evaluation.recruiting.connection import connect
from hits.catalog import RECRUITERS
from hits.money import format_money
from hits.recruiter import is_loopback
from studyplatform.celery import app
from studyplatform.doctor.findings import Check, Finding
from studyplatform.schema import applied_steps, known_steps

LITTLE_SPACE = 10**9
_START_WORKER = "Start `studyplatform worker`, with the same settings as here."


def all_checks() -> list[Check]:
    jobs = [
        Check("broker", _broker, "Start Redis, or correct CELERY_BROKER_URL."),
        Check("worker", _worker, f"See to the broker first. {_START_WORKER}"),
        Check("scheduler", _scheduler, "With a worker running, start `studyplatform scheduler`."),
    ]
    embedded_jobs = [
        Check("broker", lambda: Finding("ok", "None is set, so `serve` runs the jobs."), ""),
        Check(
            "worker",
            _embedded_worker,
            "Start `studyplatform serve`. Under gunicorn, set CELERY_BROKER_URL and add a worker.",
        ),
    ]
    return [
        Check("database", _database, "Start the database, or correct DATABASE_URL."),
        *(embedded_jobs if settings.EMBEDDED_JOBS else jobs),
        Check(
            "storage",
            _storage,
            "Check the STUDYPLATFORM_S3_ settings or, without them, that the home folder has "
            "space and that this user may write to it.",
        ),
        Check(
            "address",
            _public_address,
            "Check that the name in STUDYPLATFORM_PUBLIC_URL leads here, that the proxy has a "
            "certificate for it, and that the web server is running behind the proxy.",
        ),
        *(
            Check(name, partial(_recruiter, name), f"Check {', '.join(entry.client.variables)}.")
            for name, entry in RECRUITERS.items()
        ),
    ]


def _database() -> Finding:
    name = f"{connection.display_name}, {connection.settings_dict['NAME']}"
    if waiting := known_steps() - applied_steps():
        detail = f"{name}, lacks {len(waiting)} migrations."
        return Finding("failed", detail, "Run `studyplatform migrate`.")
    return Finding("ok", f"{name}, is up to date.")


def _broker() -> Finding:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return Finding("ok", f"{broker.as_uri()} answers.")


def _ask_workers(question: str) -> dict:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return getattr(app.control.inspect(timeout=2, connection=broker), question)() or {}


def _worker() -> Finding:
    # A busy worker can miss one call.
    if not (workers := _ask_workers("active_queues") or _ask_workers("active_queues")):
        return Finding("failed", "No worker answered.", _START_WORKER)
    served = {queue["name"] for queues in workers.values() for queue in queues}
    if missing := [queue for queue in QUEUES if queue not in served]:
        fix = f"Start `studyplatform worker --queue {missing[0]}`."
        return Finding("failed", f"No worker serves the {missing[0]} queue.", fix)
    return Finding("ok", f"{len(workers)} answered, and every queue is served.")


def _scheduler() -> Finding:
    """It answers no calls, but its sweeps show in the workers' counts."""
    sweep, seen = settings.CELERY_BEAT_SCHEDULE["sweep"], dict[str, int]()
    for _ in range(5):  # Eight seconds from first to last, and a sweep is due every five.
        for worker, statistics in _ask_workers("stats").items():
            count = statistics["total"].get(sweep["task"], 0)
            if count > seen.setdefault(worker, count):
                return Finding("ok", "Its sweeps reach a worker.")
    return Finding(
        "failed",
        "No sweep reached a worker, so nobody is paid and lost jobs stay lost.",
        "Start `studyplatform scheduler`, and a worker with room for the default queue.",
    )


def _embedded_worker() -> Finding:
    if address := local_address():
        with suppress(httpx.TransportError):
            if _health(address).headers.get("Server") == "waitress":
                return _embedded_sweeps(address)
    raise ConnectionError("`serve` is not running, so nothing runs the site's jobs or pays people.")


def _embedded_sweeps(address: str) -> Finding:
    for _ in range(15):  # A server that has just started has not swept yet.
        if "X-Sweeping" in _health(address).headers:
            return Finding("ok", f"Jobs run inside the server at {address}.")
        time.sleep(1)
    detail = "The server answers, but has not swept for a minute, so nobody is being paid."
    return Finding("failed", detail, "Let its jobs finish, or read its log and restart `serve`.")


def _storage() -> Finding:
    content = secrets.token_bytes(16)
    name = default_storage.save(f"doctor-{content.hex()}", ContentFile(content))
    try:
        with default_storage.open(name) as file:
            if file.read() != content:
                raise OSError("A file came back changed.")
        default_storage.listdir("")
    finally:
        default_storage.delete(name)
    if (free := shutil.disk_usage(settings.HOME).free) < LITTLE_SPACE:
        detail = f"The home folder's disk has {free / 1e6:,.0f} MB left."
        return Finding("warning", detail, "Free some space before a study.")
    return Finding("ok", "A file was written, read and deleted.")


def _public_address() -> Finding:
    address = settings.PUBLIC_URL
    fix = "Put a proxy with HTTPS in front, and set STUDYPLATFORM_PUBLIC_URL to its address."
    if not address:
        return Finding("warning", "None is set, so only this machine can take part.", fix)
    if not (address.startswith("https://") or is_loopback(address)):
        return Finding("failed", f"{address} is not HTTPS, so others can read the links.", fix)
    try:
        reply = _health(address)
    except httpx.TransportError as error:
        raise ConnectionError(f"{address} cannot be reached: {error}") from error
    if (reply.status_code, reply.text) != (200, "ok"):
        raise ConnectionError(f"{address}/healthz did not say ok (HTTP {reply.status_code}).")
    return Finding("ok", f"{address} answers.")


def _health(address: str) -> httpx.Response:
    # Loopback needs no proxy from the environment, but SSL_CERT_FILE still counts.
    return httpx.get(
        f"{address}/healthz",
        timeout=10,
        trust_env=not is_loopback(address),
        verify=httpx.create_ssl_context(),
    )


def _recruiter(name: str) -> Finding:
    # Only its own prefix counts, since other programs use the AWS_ variables too.
    is_set = any(value and key.startswith(f"{name.upper()}_") for key, value in os.environ.items())
    if not (is_set or _has_unsettled_study(name)):
        return Finding("ok", "Not set up, and no study needs it.")
    balance = connect(Study(), name, waiting=True).balance()
    money = format_money(balance.available, balance.currency)
    return Finding("ok", f"The credentials work, and the account holds {money}.")


def _has_unsettled_study(recruiter: str) -> bool:
    studies = Recruitment.objects.filter(settings__recruiter=recruiter, study__simulated=False)
    with suppress(DatabaseError):  # The database's own check reports that.
        return studies.exclude(due_at=None).exists()
    return False
