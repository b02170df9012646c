"""The three statements that every answer costs, in SQL that suits both databases.

The ORM takes several times as long to write each of them as the database takes to run it.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db import connection
from django.utils import timezone

from evaluation.collection.clocks import Measures
from evaluation.models import Participation

_READ = (
    "SELECT id, study_id, block_id, state, token, step, active_at FROM evaluation_participation "
    "WHERE token = %s AND finished_at IS NULL"
)
_MOVE_ON = (
    "UPDATE evaluation_participation "
    "SET step = %s, stage = %s, answered = answered + %s, active_at = %s, lease_until = %s "
    # The token changes when someone is erased.
    "WHERE token = %s AND step = %s AND finished_at IS NULL"
)
_STORE = (
    "INSERT INTO evaluation_answer "
    '(participation_id, trial_id, "values", page_ms, server_ms, signals, created_at) '
    "VALUES (%s, %s, %s, %s, %s, %s, %s)"
)


@dataclass(frozen=True)
class Move:
    step: int
    stage: str
    answered: int
    at: datetime
    lease_until: datetime


def unfinished_participation(token: str) -> Participation | None:
    """Its other fields are read when they are first used."""
    with connection.cursor() as cursor:
        cursor.execute(_READ, [token])
        if not (row := cursor.fetchone()):
            return None
    names = ["id", "study_id", "block_id", "state", "token", "step", "active_at"]
    found = Participation.from_db(connection.alias, names, row)
    found.finished_at = None
    found.active_at = found.active_at.replace(tzinfo=UTC)  # SQLite gives it without its zone.
    return found


def move_on(participation: Participation, move: Move) -> bool:
    """False if another request has moved them first."""
    changes: list[Any] = [move.step, str(move.stage), move.answered]
    changes += [_stored(move.at), _stored(move.lease_until)]
    with connection.cursor() as cursor:
        cursor.execute(_MOVE_ON, [*changes, participation.token, participation.step])
        return cursor.rowcount == 1


def store_answer(
    participation: Participation, trial_id: int, values: dict[str, Any], measures: Measures
) -> None:
    now = _stored(timezone.now())
    clocks = [measures.page_ms, measures.server_ms, json.dumps(measures.signals), now]
    with connection.cursor() as cursor:
        cursor.execute(_STORE, [participation.pk, trial_id, json.dumps(values), *clocks])


def _stored(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)
