"""The `studyplatform` command: Django's commands, with ours first in the help."""

import os
import sys
from importlib.metadata import version

HELP = """\
usage: studyplatform COMMAND [options]

Test whether a model's explanations help people, from a corpus to a report.

Start here
  demo        run the whole KW-ATTN study with simulated raters, then serve the site
  serve       serve the site
  signin      print a link that signs you in

Step by step
  train       import a corpus and train ATTN and KW-ATTN on it
  explain     draw the items and build their explanations
  study       create, launch, rehearse, watch and report a study
  compare     cross-validate models on a corpus
  analyze     the statistics of any ratings file, MTurk batch or replication archive
  power       how many items and raters it takes to detect a difference

On a server
  worker      run jobs from Redis
  scheduler   requeue lost jobs and free abandoned blocks
  doctor      check the installation, and say how to fix what is wrong
  backup      write the database, files and secret key to one file
  restore     fill an empty installation from a backup

`studyplatform COMMAND --help` describes one; `studyplatform help` lists Django's too.
"""


def main() -> None:
    # Answered before Django starts, so that they are quick and create no files.
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(HELP, end="")
        return
    if sys.argv[1:] == ["--version"]:
        print(version("studyplatform"))
        return

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import CommandError, execute_from_command_line

    try:
        django.setup()
        from evaluation.management.base import plain_errors

        with plain_errors():  # For Django's own commands. Ours explain themselves.
            execute_from_command_line(["studyplatform", *sys.argv[1:]])
    except (CommandError, ImproperlyConfigured) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(getattr(error, "returncode", 1))
