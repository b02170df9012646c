"""Where the site can be reached."""

from django.conf import settings

DEFAULT_PORT = 8000


def remember_local_address(address: str) -> None:
    """Commands are other processes, and print links to the server that ran last."""
    (settings.HOME / "address").write_text(address)


def local_address() -> str:
    """Where `serve` last listened, if it ever has."""
    remembered = settings.HOME / "address"
    return remembered.read_text() if remembered.exists() else ""


def site_address() -> str:
    return settings.PUBLIC_URL or local_address() or f"http://127.0.0.1:{DEFAULT_PORT}"
