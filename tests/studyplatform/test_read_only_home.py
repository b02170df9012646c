"""A home that can be read but not written, as on a failing disk or in a disk's snapshot."""

import os
import sys
from zipfile import ZipFile

from tests.support.installation import Installation

# Root ignores permissions, unless it gives up that right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

# It ends as a killed server does, with its last change only in SQLite's log.
FIRST_USE = """
import os
from django.core.management import call_command
from evaluation.models import Project
call_command("migrate", verbosity=0)
Project.objects.create(name="Only in the log")
os._exit(0)
"""
COMMANDS = """
import os, sys
from studyplatform.cli import main

def run(*arguments):
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit:
        pass
    from django.db import connection
    connection.close()

run("backup", "with-index.zip")
os.chmod("home", 0o700), os.remove("home/database.sqlite3-shm"), os.chmod("home", 0o500)
run("backup", "without-index.zip")
run("signin")
run("clearsessions")
"""


def test_it_can_be_backed_up_and_other_commands_give_one_message(tmp_path):
    installation, home = Installation(tmp_path, database_url=""), tmp_path / "home"
    installation.python(FIRST_USE)
    for path in [*home.iterdir(), home]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    commands = installation.start("-uc", COMMANDS, program=[*AS_A_USER, sys.executable])
    assert commands.wait(timeout=480) == 0, commands.log.read_text()
    home.chmod(0o700)

    *_, ours, djangos = commands.log.read_text().splitlines()
    assert f"{home} cannot be used (Permission denied). Run this as the user" in ours
    assert djangos.startswith("Error: The database cannot be used")
    for name in ("with-index.zip", "without-index.zip"):
        with ZipFile(tmp_path / name) as backup:
            assert b"Only in the log" in backup.read("tables/evaluation_project.jsonl")
