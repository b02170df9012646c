"""The folder that holds an installation's database, files and secrets."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

SECRET_KEY_FILE = "secret-key"


def prepare_home(folder: str) -> Path:
    home = Path(folder).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(cannot_use(home, error)) from error
    return home


def cannot_use(path: Path, error: OSError) -> str:
    return (
        f"{path} cannot be used ({error.strerror}). Run this as the user who owns it, or set "
        "STUDYPLATFORM_HOME to a folder that you can write to."
    )


def stored_secret(path: Path, *, strength: int) -> str:
    """Return the secret in `path`, generating it on first use."""
    try:
        # Without the lock, which a read-only home cannot give.
        if path.exists() and (secret := path.read_text().strip()):
            return secret
        with FileLock(path.with_name(".secrets.lock")):
            path.touch(mode=0o600)
            if not path.read_text().strip():
                path.write_text(secrets.token_urlsafe(strength) + "\n")
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(cannot_use(path, error)) from error


def replace_secret(path: Path, secret: str | None) -> None:
    """Another database may still need the old one, so it is kept beside the new."""
    with FileLock(path.with_name(".secrets.lock")):
        if path.exists() and path.read_text().strip() != secret:
            path.rename(path.with_name(f"{path.name}.before-{datetime.now(UTC):%Y%m%d-%H%M%S}"))
        if secret and not path.exists():
            path.touch(mode=0o600)
            path.write_text(secret + "\n")
