import shutil

import pytest
from django.core.management import call_command

from tests.support.installation import Installation


@pytest.fixture
def old_home(release, tmp_path):
    shutil.unpack_archive(release / "home.zip", tmp_path / "old" / "home")
    return Installation(tmp_path / "old", database_url="")


@pytest.fixture
def restore(transactional_db, settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"

    def restore_and_restart(backup):
        call_command("restore", backup)
        settings.SECRET_KEY = (tmp_path / "secret-key").read_text().strip()

    return restore_and_restart
