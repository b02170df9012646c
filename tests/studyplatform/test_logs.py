import logging
from io import StringIO
from unittest.mock import patch

import pytest
from gunicorn.config import Config
from gunicorn.glogging import Logger

from studyplatform import gunicorn
from tests.support.samples import Person, make_study


@pytest.mark.django_db
def test_a_server_error_is_logged_without_the_raters_address(client, monkeypatch):
    address = Person(client, make_study()).start().address
    (handler,) = [each for each in logging.root.handlers if each.name == "stderr"]
    monkeypatch.setattr(handler, "stream", log := StringIO())
    client.raise_request_exception = False
    with patch("evaluation.models.answers._checked_token", side_effect=ValueError(address)):
        assert client.get(address).status_code == 500
    assert "Internal Server Error: /p/" in log.getvalue() and "Traceback" in log.getvalue()
    assert address.split("/")[2] not in log.getvalue()


def test_gunicorn_logs_no_address_or_id(capsys):
    class Server:
        log = Logger(Config())

    gunicorn.on_starting(Server)
    for address in ("/p/secret.secret/", "/s/code/?PROLIFIC_PID=secret", "/signin/?sesame=secret"):
        Server.log.error("Error handling request %s", address)
    Server.log.error_log.handlers.clear()
    written = capsys.readouterr().err
    assert written.count("Error handling request /") == 3 and "secret" not in written
