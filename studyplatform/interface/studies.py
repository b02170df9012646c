"""A study, from a notebook. Each method calls the service that its command calls."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studyplatform.interface.drawing import busy, card, progress_bar, say
from studyplatform.interface.errors import Error
from studyplatform.interface.frames import Table, file_or_path
from studyplatform.interface.reports import Report
from studyplatform.interface.startup import installation

if TYPE_CHECKING:
    import pandas as pd

    from evaluation import models


def create_study(
    *,
    stimuli: Table | int | None = None,
    explanations: Table | int | None = None,
    pairs: Table | None = None,
    name: str = "Untitled study",
    project: str | None = None,
    **settings: Any,
) -> Study:
    """Make a draft. The keywords are the study file's keys, such as task, questions and raters.

    `stimuli` has the columns item, condition and output, or others that `show` names. Give
    `explanations` instead for keywords or highlights. Either is a data frame, a file's path, or the
    id of a set that is already imported. Paths of media in a frame start at the current folder.
    """
    if (stimuli is None) == (explanations is None):
        raise Error("Give either stimuli or explanations, as in create_study(stimuli=frame).")
    with installation():
        from django.core.files import File

        from evaluation.core.projects import DEFAULT_PROJECT, project_for_import
        from evaluation.studies.study_file import create_from_settings

        tables = {"stimuli": stimuli, "explanations": explanations, "pairs": pairs}
        for key, table in tables.items():
            if isinstance(table, int) and key != "pairs":
                settings[key] = table
            elif table is not None:
                file = file_or_path(table, key)  # type: ignore[arg-type]
                settings[key] = file if isinstance(file, Path) else File(file)
        with project_for_import(project or DEFAULT_PROJECT) as owner, busy("Reading the table"):
            record = create_from_settings(project=owner, settings=settings | {"name": name})
        study = Study(record.pk)
        study._warn(record)
        return study


def open_study(id: int) -> Study:
    """A study that was made earlier: here, by a command or in the site."""
    if not isinstance(id, Integral):
        raise Error(f"A study's id is a whole number, as in open_study(1), and not {id!r}.")
    with Study(int(id))._record() as record:
        return Study(record.pk)


class Study:
    """From `create_study` or `open_study`. Each call reads the study anew, so it is never stale."""

    def __init__(self, id: int) -> None:
        self.id = id
        self._warned: set[str] = set()

    def rehearse(self) -> Study:
        """Fill a copy with simulated raters, and return the copy. This study is left as it is."""
        with self._record() as record:
            from evaluation.management.base import wait_for
            from evaluation.workflows.rehearsal import start_rehearsal

            rehearsal = start_rehearsal(study=record)
            assert rehearsal.rehearsal_job
            wait_for(rehearsal.rehearsal_job, progress_bar)
            return Study(rehearsal.pk)

    def launch(self) -> str:
        """Freeze the design, open the study, and return the link for participants.

        If no server is running, one is started that lasts as long as this process. Calling this
        again gives the link again, and changes nothing in the study.
        """
        with self._record() as record:
            from evaluation.core.addresses import site_address
            from evaluation.recruiting.launching import launch_by_link
            from evaluation.studies.recruiting_settings import participant_link, recruiting_of
            from studyplatform.interface.serving import ensure_server

            if (recruiting := recruiting_of(record)).paid or recruiting.invitations:
                raise Error(
                    "This study recruits through a recruiter or by invitation, so it has no one "
                    f"link. Launch it in the site, or with `studyplatform study launch {self.id}`."
                )
            self._warn(record)
            with busy("Planning who sees what"):
                record = launch_by_link(study=record)
            ensure_server()
            link = participant_link(record, site_address())
            assert link
            return link

    def close(self) -> None:
        """Let nobody new start, for good. People who are already working may finish."""
        with self._record() as record:
            from evaluation.studies.launch import close_study

            close_study(study=record)

    def status(self) -> dict[str, Any]:
        """How far it has come: what `study status --json` prints."""
        return self._status()[0]

    def answers(self, *, look_now: bool = False) -> pd.DataFrame:
        """The rows of answers.csv. Those with `counted` enter the report.

        While people are still answering, this needs `look_now`, which the report then lists.
        """
        with self._results(look_now) as record:
            import pandas as pd

            from evaluation.core.audit import COMMAND, audit_download
            from evaluation.reports.downloads import StudyReport, answer_tables

            answers = pd.concat(answer_tables(StudyReport(record)), ignore_index=True)
            audit_download(COMMAND, "answers.csv", record)
            return answers

    def report(
        self,
        *,
        out: str | os.PathLike[str] | None = None,
        all_pairs: bool = False,
        look_now: bool = False,
    ) -> Report:
        """The results. The PDF, tables and archive are written to `out`, or to the home folder.

        While people are still answering, this needs `look_now`, which the report then lists.
        """
        with self._results(look_now) as record, progress_bar() as progress:
            from evaluation.management.study.report import write_report
            from evaluation.reports.downloads import StudyReport

            report = StudyReport(record, all_pairs=all_pairs, progress=progress)
            data = write_report(report, None if out is None else Path(out).expanduser())
            return Report(report.document, data)

    def __repr__(self) -> str:
        return "\n".join(self._status()[1])

    def _repr_html_(self) -> str:
        status, (title, *facts) = self._status()
        lines = [escape(fact.strip()) for fact in facts]
        if link := escape(status["link"] or ""):
            lines.append(f'<a href="{link}" target="_blank" style="color: #1d55b8">{link}</a>')
        return card(title, "<br>".join(lines), simulated=status["simulated"])

    def _warn(self, record: models.Study) -> None:
        """Each warning once, since one cell often makes a study and launches it."""
        from evaluation.studies.checks import launch_warnings

        for warning in launch_warnings(record):
            if warning not in self._warned:
                self._warned.add(warning)
                say(f"Warning: {warning}")

    def _status(self) -> tuple[dict[str, Any], list[str]]:
        with self._record() as record:
            from evaluation.management.study.status import study_status

            status, facts, _ = study_status(record)
            return status, facts

    @contextmanager
    def _record(self) -> Iterator[models.Study]:
        with installation():
            from evaluation import models
            from evaluation.management.base import record

            yield record(models.Study, self.id)

    @contextmanager
    def _results(self, look_now: bool) -> Iterator[models.Study]:
        with self._record() as record:
            from evaluation.reports import looks

            if look_now:
                looks.look_now(study=record)
            yield record
