import shutil
from pathlib import Path
from tempfile import TemporaryFile

from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from sesame.views import LoginView

from evaluation.tasks import SWEPT

# Less than this is full: SQLite needs room for its log, and for moving that into the database.
LEAST_FREE_BYTES = 10_000_000


def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("no database", content_type="text/plain", status=503)
    if not all(map(_has_room, _written_folders())):
        return HttpResponse("disk full or read-only", content_type="text/plain", status=503)
    headers = {"X-Sweeping": "yes"} if cache.get(SWEPT) else {}
    return HttpResponse("ok", content_type="text/plain", headers=headers)


def _written_folders() -> set[Path]:
    folders = set()
    if connection.vendor == "sqlite":
        folders.add(Path(connection.settings_dict["NAME"]).parent)
    if isinstance(default_storage, FileSystemStorage):
        files = Path(settings.MEDIA_ROOT)
        folders.add(files if files.exists() else settings.HOME)
    return folders


def _has_room(folder: Path) -> bool:
    """Only a write shows a used-up quota, or a disk that has turned read-only."""
    try:
        with TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
        return shutil.disk_usage(folder).free >= LEAST_FREE_BYTES
    except OSError:
        return False


class SignIn(LoginView):
    def login_failed(self) -> HttpResponse:
        messages.error(
            self.request,
            "That link has expired. Run `studyplatform signin` for a new one, or use a password.",
        )
        return redirect("admin:login")
