import gc
import os
import shutil

import pytest
from hypothesis import settings

from tests.support.programs import chromium_path, on_postgres

pytest_plugins = ["tests.support.installation", "tests.support.browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

NEEDS = {
    "postgres": (
        on_postgres,
        "PostgreSQL: set DATABASE_URL to a server where it may add databases",
    ),
    "redis": (lambda: shutil.which("redis-server"), "Redis: install redis-server"),
    "caddy": (lambda: shutil.which("caddy"), "Caddy: install caddy"),
    "browser": (chromium_path, "Chromium: install chromium, or set CHROMIUM to its path"),
}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files that start whole installations take longest, so they must not be left to the end."""
    slow = {item.path for item in items if "installation" in item.fixturenames}
    items.sort(key=lambda item: item.path not in slow)
    # The libraries are loaded by now. Searching them for garbage would take a tenth of the run.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker, (available, advice) in NEEDS.items():
        if item.get_closest_marker(marker) and not available():
            pytest.skip(f"needs {advice}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing. {report.longrepr[-1]}"
    return report
