"""What an answer costs, and what happens when it cannot be stored."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.crashes import tally
from benchmarks.crowd import Record
from evaluation.models import Answer, Participation
from tests.support.samples import Person, hidden_fields, make_study

pytestmark = pytest.mark.django_db(transaction=True)
NOTES = [{"name": "why", "text": "Why?", "kind": "text"}]


def statements(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    verbs = [query["sql"].split()[0] for query in queries]
    return [verb for verb in verbs if verb in ("SELECT", "UPDATE", "INSERT", "WITH")]


@pytest.mark.parametrize(("items", "block_size"), [(6, 3), (120, 60)])
def test_an_answer_costs_the_same_statements_in_a_study_of_any_size(client, items, block_size):
    person = Person(client, make_study(items, block_size=block_size))
    assert len(statements(person.start)) == 17
    storing = ["WITH"] if connection.vendor == "postgresql" else ["UPDATE", "INSERT"]
    assert statements(person.answer) == ["SELECT", *storing]


@pytest.mark.postgres
def test_a_connection_that_the_server_ended_is_not_trusted(monkeypatch):
    monkeypatch.setattr("studyplatform.postgres.base.TRUSTED_FOR", 3600)
    kept = connection.copy()
    kept.ensure_connection()
    assert kept.is_usable() and kept.is_usable()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [kept.connection.info.backend_pid])
    assert not kept.is_usable()
    kept.close()


@pytest.fixture
def fill_the_disk():
    """The database's own error for a full disk, from now until the returned function is called."""

    def run(sql):
        with connection.cursor() as cursor:
            cursor.execute(sql)

    def fill():
        if connection.vendor == "sqlite":
            run("VACUUM")
            run("PRAGMA max_page_count = 1")  # It cannot go below the present size.
        else:
            run(
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql "
                "AS 'BEGIN RAISE disk_full; END';"
                "CREATE TRIGGER no_room BEFORE INSERT ON evaluation_answer "
                "EXECUTE FUNCTION no_room()"
            )
        return free

    def free():
        sqlite = connection.vendor == "sqlite"
        run(
            "PRAGMA max_page_count = 1000000000"
            if sqlite
            else "DROP FUNCTION IF EXISTS no_room CASCADE"
        )

    yield fill
    free()


def test_a_full_disk_shows_no_code_and_the_answer_can_be_sent_again(client, fill_the_disk):
    person = Person(client, make_study(block_size=2, questions=NOTES)).start().answer(q_why="So.")
    last = hidden_fields(person.page) | {"fits": "no", "confidence": 2, "q_why": "語" * 2000}
    client.raise_request_exception = False

    free = fill_the_disk()
    refused = client.post(person.address, last)
    assert refused.status_code == 500
    assert "That was not saved" in refused.text
    assert hidden_fields(client.get(person.address))["step"] == last["step"]
    assert (Answer.objects.count(), Participation.objects.get().finished_at) == (1, None)

    free()
    assert Participation.objects.get().completion_code in client.post(person.address, last).text
    assert Answer.objects.order_by("pk").last().values["q_why"] == last["q_why"]


def test_the_crash_benchmark_notices_each_kind_of_damage():
    yes, no = {"fits": "yes"}, {"fits": "no"}
    record = Record(dict.fromkeys([1, 2, 3, 4], yes), finishers=[[1, 2], [3, 4]])
    stored = [(1, yes, "a"), (3, no, "b"), (4, yes, "b"), (4, yes, "c")]
    found = tally(record, stored, [("a", 2), ("b", 2)])
    assert (found["lost"], found["duplicated"], found["finished_without_every_answer"]) == (2, 1, 1)
