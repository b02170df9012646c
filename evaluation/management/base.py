"""What our commands share: clean errors, JSON output, a migrated database, progress."""

import json
import sys
import time
from argparse import Action, ArgumentError, ArgumentParser, Namespace, _StoreAction
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Thread
from typing import Any, TypeVar

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connection
from tqdm import tqdm

from evaluation.errors import USER_ERRORS, Refused
from evaluation.jobs.queue import cancel_job, sweep_jobs
from evaluation.jobs.runner import run_job
from evaluation.models import Job
from evaluation.models.projects import ProjectRecord
from modeling.progress import Progress

RecordT = TypeVar("RecordT", bound=ProjectRecord)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except USER_ERRORS as error:
        raise CommandError(str(error)) from error
    except OperationalError as error:
        raise CommandError(
            f"The database cannot be used: {' '.join(str(error).split())}"
        ) from error
    except OSError as error:
        raise CommandError(f"{error.filename or 'A file'}: {error.strerror}.") from error
    except KeyboardInterrupt:
        raise CommandError("Stopped.", returncode=130) from None


class _StoreOnce(_StoreAction):
    """argparse would keep the last of two values without a word."""

    _stored_in: Namespace | None = None

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if self._stored_in is namespace and getattr(namespace, self.dest) != values:
            raise ArgumentError(self, "was given twice, with different values. Give it once.")
        self._stored_in = namespace
        super().__call__(parser, namespace, values, option_string)


def _actions(parser: ArgumentParser) -> Iterator[Action]:
    """The parser's own, and those of its subcommands."""
    for action in parser._actions:
        yield action
        for choice in action.choices.values() if isinstance(action.choices, dict) else ():
            if isinstance(choice, ArgumentParser):
                yield from _actions(choice)


class StudyplatformCommand(BaseCommand):
    requires_system_checks: Any = []
    uses_database = True
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        # An abbreviation that works today would break when a flag is added.
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        for action in _actions(parser):
            if type(action) is _StoreAction:
                action.__class__ = _StoreOnce
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        self.as_json = options.get("json", False)
        with plain_errors():
            if self.uses_database:
                call_command("migrate", interactive=False, verbosity=0)
            return super().execute(*args, **options)

    def show(self, data: dict[str, Any], text: str) -> None:
        self.stdout.write(json.dumps(data, indent=2) if self.as_json else text)
        self.stdout.flush()


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")


def add_column_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--text", default="text", metavar="COL", help="the documents' column")
    parser.add_argument("--label", default="label", metavar="COL", help="the labels' column")


def record(model: type[RecordT], pk: int | None) -> RecordT:
    """The record with that id, or the newest when none is given."""
    records = model._default_manager.all()
    if found := (records if pk is None else records.filter(pk=pk)).first():
        return found
    name = model._meta.verbose_name
    if not records:
        raise Refused(f"There is no {name} yet. `studyplatform --help` lists the steps.")
    newest = ", ".join(f"{each.pk} ({each.name})" for each in records[:5])
    raise Refused(f"There is no {name} {pk}. The newest are: {newest}.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    with tqdm(
        total=1,
        file=sys.stderr,
        bar_format="{percentage:3.0f}% |{bar:20}| {remaining} left  {desc}",
        smoothing=0,
        # A log gets a line now and then, not a redrawn bar.
        mininterval=0.2 if sys.stderr.isatty() else 15,
        miniters=0,
        leave=False,
    ) as bar:

        def show(fraction: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(max(0, min(fraction, 1) - bar.n))

        yield show


def wait_for(job: Job, bar: Callable[[], AbstractContextManager[Progress]] = progress_bar) -> None:
    """Show a job's progress until it ends. Without a broker, this process does the work."""
    worker = Thread()
    try:
        with bar() as show:
            while job.unfinished:
                if settings.EMBEDDED_JOBS and not worker.is_alive():
                    sweep_jobs()
                    worker = Thread(target=_run_here, args=[job.pk], daemon=True)
                    worker.start()
                show(job.progress, job.message or "Waiting for a worker")
                time.sleep(0.25)
                job.refresh_from_db()
    except KeyboardInterrupt:
        cancel_job(job=job)
        raise
    finally:
        if worker.is_alive():
            worker.join(timeout=5)
    if not job.done:
        raise Refused(job.message or "The work was cancelled.")


def _run_here(job_id: int) -> None:
    try:
        run_job(job_id)
    finally:
        connection.close()
