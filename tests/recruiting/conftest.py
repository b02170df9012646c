import pytest

from evaluation.recruiting import connection
from hits.catalog import RECRUITERS
from hits.recruiter import RetryPolicy
from tests.recruiting.market import Market


@pytest.fixture(params=RECRUITERS)
def market(request, db, client, settings, monkeypatch):
    settings.PUBLIC_URL = "https://study.example.org"
    for retry_policy in ("IN_A_WORKER", "WHILE_SOMEONE_WAITS"):
        monkeypatch.setattr(connection, retry_policy, RetryPolicy(backoff=0, tries=2))
    with RECRUITERS[request.param].simulator() as simulator:
        for name, value in simulator.environment().items():
            monkeypatch.setenv(name, value)
        yield Market(request.param, simulator, client)
