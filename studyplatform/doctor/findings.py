"""Running checks side by side, so that one that hangs costs only the time limit."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Thread
from typing import Literal

from django.db import connection


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class Check:
    """`fix` is the advice when `run` raises or does not return."""

    name: str
    run: Callable[[], Finding]
    fix: str


def examine(checks: Sequence[Check], seconds: float) -> dict[str, Finding]:
    silence = f"No answer within {seconds:g} seconds."
    findings = {check.name: Finding("failed", silence, check.fix) for check in checks}

    def run(check: Check) -> None:
        try:
            findings[check.name] = check.run()
        except Exception as error:  # Each client library has its own, and all are findings.
            detail = " ".join(str(error).split()) or type(error).__name__
            findings[check.name] = Finding("failed", detail, check.fix)
        finally:
            connection.close()

    # Daemons, since a pool would wait for a hung check at exit.
    threads = [Thread(target=run, args=[check], daemon=True) for check in checks]
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return dict(findings)
