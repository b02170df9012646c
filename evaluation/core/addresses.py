"""Where the site can be reached. Commands are other processes, so servers note it in the home."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout

DEFAULT_PORT = 8000


def remember_local_address(address: str) -> BaseFileLock:
    """The server counts as running while it keeps this lock, which a killed one cannot."""
    with FileLock(settings.HOME / ".address.lock"):
        addresses = [*filter(_is_served, _remembered()), address]
        (settings.HOME / "address").write_text("\n".join(addresses))
        lock = _lock_of(address)
        lock.acquire(blocking=False)
        return lock


def running_address() -> str:
    """That of the oldest server of this home that still runs, if there is one."""
    # One at a time, since trying a server's lock makes it look held. A read-only home has none.
    with suppress(OSError), FileLock(settings.HOME / ".address.lock"):
        return next(filter(_is_served, _remembered()), "")
    return ""


def local_address() -> str:
    """Where `serve` listens, or else where it last did. Empty if it never has."""
    return running_address() or next(iter(_remembered()), "")


def site_address() -> str:
    return settings.PUBLIC_URL or local_address() or f"http://127.0.0.1:{DEFAULT_PORT}"


def _remembered() -> list[str]:
    path = settings.HOME / "address"
    return path.read_text().split() if path.exists() else []


def _lock_of(address: str) -> BaseFileLock:
    return FileLock(settings.HOME / f".port-{urlsplit(address).port}.lock", thread_local=False)


def _is_served(address: str) -> bool:
    try:
        with _lock_of(address).acquire(blocking=False):
            return False
    except Timeout:
        return True
