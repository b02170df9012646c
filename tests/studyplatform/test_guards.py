from threading import Thread

import httpx
import pytest
from django.contrib.auth.models import User
from django.core.cache import cache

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


def test_the_embedded_server_tells_apart_people_behind_its_proxy(settings, monkeypatch):
    settings.PUBLIC_URL, addresses = "https://study.example.org", []
    monkeypatch.setattr(guards, "REQUESTS_PER_ADDRESS", 1)
    monkeypatch.setattr(server, "remember_local_address", addresses.append)
    waitress = server.Server(0)._waitress
    Thread(target=waitress.run, daemon=True).start()
    replies = [
        httpx.get(f"{addresses[0]}/nowhere/", headers={"X-Forwarded-For": f"192.0.2.{last}"})
        for last in (1, 2, 1)
    ]
    waitress.trigger.pull_trigger(waitress.close)
    assert [reply.status_code for reply in replies] == [404, 404, 429]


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
