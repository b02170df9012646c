"""Where the site can be reached."""

from django.conf import settings

DEFAULT_PORT = 8000


def remember_local_address(address: str) -> None:
    """Commands are other processes, and print links to the server that ran last."""
    (settings.HOME / "address").write_text(address)


def site_address() -> str:
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL
    remembered = settings.HOME / "address"
    return remembered.read_text() if remembered.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
