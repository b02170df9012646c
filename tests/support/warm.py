"""The command in a process of its own, forked from one that has already loaded the libraries.

Loading them takes most of a short command's time. Nothing that is loaded ahead reads Django's
settings or includes torch, so a command still starts from its own environment.
"""

import gc
import multiprocessing
import os
import sys

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        "analysis.any_file",
        "analysis.report",
        "celery.app.base",
        "django.db.migrations",
        "django.forms",
        "hits.catalog",
        "jinja2",
        "psycopg",
        "pytest",
    ]
)


def _run_command(arguments, env, folder, output, errors):
    gc.freeze()  # Or the collector would copy every shared page by visiting it.
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    for stream, path in enumerate((output, errors), start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv = ["studyplatform", *arguments]
    from studyplatform.cli import main

    main()


class WarmCommand:
    """Has those methods of `subprocess.Popen` that the tests use. Its output goes to files."""

    def __init__(self, arguments, env, folder, output, errors):
        output.write_text(""), errors.write_text("")
        self._process = _forks.Process(
            target=_run_command, args=(arguments, env, folder, output, errors)
        )
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill
        self.terminate = self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()
