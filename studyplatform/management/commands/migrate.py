from typing import Any

from django.core.management.commands import migrate

from evaluation.management.base import plain_errors
from studyplatform.schema import applied_steps, migration_lock


class Command(migrate.Command):
    """Django's own, made safe for any number of processes that start together."""

    def handle(self, *args: Any, **options: Any) -> None:
        with plain_errors(), migration_lock():
            applied_steps()
            super().handle(*args, **options)
