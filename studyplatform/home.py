"""The folder that holds an installation's database, files and secrets."""

import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def prepare_home(folder: str) -> Path:
    home = Path(folder).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"{home} cannot be used ({error.strerror}). Set STUDYPLATFORM_HOME to a folder "
            "that you can write to."
        ) from error
    return home


def stored_secret(path: Path, *, strength: int) -> str:
    """Return the secret in `path`, generating it on first use."""
    with FileLock(path.with_name(".secrets.lock")):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(strength) + "\n")
        return path.read_text().strip()
