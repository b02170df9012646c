"""Running Django inside someone else's process, and leaving that process as it was."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from studyplatform.interface.drawing import busy
from studyplatform.interface.errors import Error, in_python_terms

_PACKAGES = Path(__file__).resolve().parents[2]


def require_own_packages() -> None:
    """Their names are common ones, and a notebook's own folder comes first on the path."""
    for name in ("analysis", "evaluation", "hits", "modeling"):
        if spec := find_spec(name):
            found = Path([*(spec.submodule_search_locations or ()), str(spec.origin)][0])
            if found.resolve() != _PACKAGES / name:
                raise Error(
                    f"{found} hides studyplatform's own package {name}. Rename it, or work in "
                    "another folder, and restart Python."
                )


@contextmanager
def installation() -> Iterator[None]:
    """Inside it, the database is ready and a service's refusal becomes an Error."""
    # Django refuses to block a running event loop, but a notebook's cell is meant to block it.
    with _variable("DJANGO_ALLOW_ASYNC_UNSAFE", "true"):
        _start_django()
        from django.core.management import CommandError
        from django.db import connection

        from evaluation.management.base import plain_errors

        try:
            with plain_errors():
                _migrate()
                yield
        except CommandError as refusal:
            if refusal.returncode == 130:
                raise KeyboardInterrupt from None
            raise in_python_terms(refusal) from None
        finally:
            connection.close()  # The next cell may come hours later.


@cache
def _start_django() -> None:
    require_own_packages()
    import django
    from django.apps import apps
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
    try:
        # Loading the settings would move the process to UTC, and replace its logging.
        with _variable("TZ", os.environ.get("TZ")):
            is_ours = "studyplatform" in settings.INSTALLED_APPS
    except ImproperlyConfigured as error:
        raise Error(str(error)) from None
    finally:
        if hasattr(time, "tzset"):
            time.tzset()
    if not is_ours:
        raise Error("This process has another Django project's settings. Use one without them.")
    if not apps.ready:
        settings.LOGGING_CONFIG = None
        django.setup()


@cache
def _migrate() -> None:
    from django.core.management import call_command

    with busy("Opening the database"):
        call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def _variable(name: str, value: str | None) -> Iterator[None]:
    def assign(value: str | None) -> None:
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value

    before = os.environ.get(name)
    assign(value)
    try:
        yield
    finally:
        assign(before)
