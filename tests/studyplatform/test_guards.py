from contextlib import closing
from http.client import HTTPConnection
from threading import Thread

import httpx
import pytest
from django.contrib.auth.models import User
from django.core.cache import cache

from evaluation.core.addresses import remember_local_address, running_address, site_address
from evaluation.errors import Refused
from evaluation.models import Participation
from studyplatform import guards, server
from studyplatform.accounts import signin_link

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def one_fresh_minute(monkeypatch):
    cache.clear()
    monkeypatch.setattr(guards, "_now", lambda: 6015)
    yield
    cache.clear()


def sitting(token):
    return Participation(token=token).get_absolute_url()


def sign_in(client, name, password, **extra):
    return client.post("/admin/login/", {"username": name, "password": password}, **extra)


def test_ten_wrong_passwords_lock_out_that_name_at_that_address_only(client):
    for name in ("first", "second"):
        User.objects.create_user(name, password="right", is_staff=True)
    assert [sign_in(client, "first", "wrong").status_code for _ in range(10)] == [200] * 9 + [429]
    refused = sign_in(client, "first", "right")
    assert refused.status_code == 429
    assert "Wait 15 minutes" in refused.text
    assert sign_in(client, "second", "right").status_code == 302
    client.logout()
    assert sign_in(client, "first", "right", REMOTE_ADDR="127.0.0.2").status_code == 302


def test_a_signin_link_works_after_wrong_passwords_and_expired_links(client):
    link = signin_link(User.objects.create_user("first", is_staff=True), "")
    for _ in range(11):
        sign_in(client, "first", "wrong")
        assert client.get(link[:-4])["Location"] == "/admin/login/"
    assert client.get(link)["Location"] == "/admin/"


def test_a_flood_is_told_how_long_to_wait_and_sittings_go_on(client, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_PER_ADDRESS", 3)
    replies = [client.get("/healthz") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert replies[-1]["Retry-After"] == "45"
    assert client.get(sitting("erased")).status_code == 404
    assert client.get("/p/invented/").status_code == 429
    assert client.get("/healthz", REMOTE_ADDR="127.0.0.2").status_code == 200
    monkeypatch.setattr(guards, "_now", lambda: 6060)
    assert client.get("/healthz").status_code == 200


def test_one_sitting_cannot_use_up_anothers_requests(client, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_PER_SITTING", 1)
    assert [client.get(sitting(name)).status_code for name in "aab"] == [404, 429, 404]


def test_behind_a_proxy_only_the_address_that_it_added_counts(rf, settings):
    request = rf.get("/", headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
    assert guards.client_address(request) == "127.0.0.1"
    settings.PUBLIC_URL = "https://study.example.org"
    assert guards.client_address(request) == "192.0.2.2"


@pytest.fixture
def embedded(settings, tmp_path):
    """The address of a running embedded server."""
    settings.HOME = tmp_path
    serving = server.Server(0)
    Thread(target=serving._waitress.run, daemon=True).start()
    yield serving.address
    serving._waitress.trigger.pull_trigger(serving._waitress.close)


def test_the_embedded_server_tells_apart_people_behind_its_proxy(embedded, settings, monkeypatch):
    settings.PUBLIC_URL = "https://study.example.org"
    monkeypatch.setattr(guards, "REQUESTS_PER_ADDRESS", 1)
    replies = [
        httpx.get(f"{embedded}/nowhere/", headers={"X-Forwarded-For": f"192.0.2.{last}"})
        for last in (1, 2, 1)
    ]
    assert [reply.status_code for reply in replies] == [404, 404, 429]


@pytest.mark.parametrize(
    ("path", "size", "more"),
    [
        ("/p/anything/", 1_000_001, {"Cookie": "sessionid=old"}),
        ("/admin/corpora/", 1_000_001, {}),
        ("/admin/corpora/", 1_000_001, {"Expect": "100-continue"}),
        ("/admin/corpora/", 5_000_000_000, {"Cookie": "sessionid=old"}),
    ],
)
def test_the_embedded_server_refuses_a_large_body_before_it_is_sent(embedded, path, size, more):
    with closing(HTTPConnection(embedded.removeprefix("http://"), timeout=60)) as sender:
        sender.request("POST", path, headers={"Content-Length": str(size)} | more)
        reply = sender.getresponse()
        assert (reply.status, b"That is too large" in reply.read()) == (413, True)


def test_a_refused_body_is_dropped_and_the_connection_stays_usable(embedded):
    with closing(HTTPConnection(embedded.removeprefix("http://"), timeout=60)) as sender:

        def status(path, body, **headers):
            sender.request("POST", path, body, headers)
            with sender.getresponse() as reply:
                reply.read()
                return reply.status

        assert status("/nowhere/", b"x" * 3_000_000) == 413
        assert status("/nowhere/", b"x" * 1_000_000) == 404
        # With no declared length, it is stopped at the limit.
        endless = b"fffffff\r\n".ljust(1_000_001, b"x")
        assert status("/nowhere/", endless, **{"Transfer-Encoding": "chunked"}) == 413


def test_links_name_a_server_that_still_runs(settings, tmp_path):
    settings.HOME = tmp_path
    first, second = "http://127.0.0.1:8001", "http://127.0.0.1:8002"
    remember_local_address(first).release()
    assert (running_address(), site_address()) == ("", first)
    running = remember_local_address(first)
    remember_local_address(second).release()
    assert site_address() == first
    also_running = remember_local_address(second)
    running.release()
    assert site_address() == second
    also_running.release()
    assert site_address() == first


def test_a_port_that_this_installation_already_serves_is_explained(embedded):
    with pytest.raises(Refused, match="already served"):
        server.Server(httpx.URL(embedded).port)


def test_a_large_body_is_refused_by_its_declared_length(client, admin_client):
    def send(sender, path, size):
        return sender.post(path, "", "text/plain", CONTENT_LENGTH=str(size))

    assert "sign in first" in send(client, "/admin/login/", 1_000_001).text
    assert send(admin_client, "/p/anything/", 1_000_001).status_code == 413
    refused = send(admin_client, "/admin/corpora/", 610_000_001)
    assert (refused.status_code, "600 MB" in refused.text) == (413, True)


@pytest.mark.parametrize("path", ["/admin/", "/admin/auth/user/", "/healthz", "/nowhere/"])
def test_pages_for_researchers_cannot_be_framed(admin_client, path):
    reply = admin_client.get(path)
    assert "frame-ancestors 'none'" in reply["Content-Security-Policy"]
    assert reply["X-Frame-Options"] == "DENY"
