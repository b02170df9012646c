"""The statements that every answer costs, in SQL.

The ORM takes several times as long to write each of them as the database takes to run it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db import connection, transaction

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
)
_AN_ANSWER = "(%s, %s, %s, %s, %s, %s, %s)"
# One statement is a transaction, so PostgreSQL is asked once instead of four times.
_MOVE_ON_AND_STORE = (
    f"WITH moved AS ({_MOVE_ON} RETURNING id) {_STORE} "
    "SELECT column1, column2, column3::jsonb, column4::integer, column5::integer, column6::jsonb, "
    "column7 FROM moved, (VALUES {answers}) AS given"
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


def move_on(
    participation: Participation, move: Move, answers: Sequence[tuple[int, Any]], measures: Measures
) -> bool:
    """Moves them and stores their answers, each with its trial's id: all of it or none.

    False if another request has moved them first.
    """
    at = _stored(move.at)
    moving: list[Any] = [move.step, str(move.stage), move.answered, at, _stored(move.lease_until)]
    moving += [participation.token, participation.step]
    each = measures.shared_by(len(answers)) if answers else measures
    clocks = [each.page_ms, each.server_ms, json.dumps(each.signals), at]
    storing = [
        value
        for trial_id, values in answers
        for value in (participation.pk, trial_id, json.dumps(values), *clocks)
    ]
    rows = ", ".join([_AN_ANSWER] * len(answers))
    with connection.cursor() as cursor:
        if answers and connection.vendor == "postgresql":
            cursor.execute(_MOVE_ON_AND_STORE.format(answers=rows), moving + storing)
            return cursor.rowcount > 0
        with transaction.atomic(savepoint=False):
            cursor.execute(_MOVE_ON, moving)
            if (moved := cursor.rowcount == 1) and answers:
                cursor.execute(f"{_STORE} VALUES {rows}", storing)
        return moved


def _stored(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)
