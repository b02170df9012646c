"""The published designs in examples/, from which a study can start."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from evaluation.studies.study_file import STUDY_FILE, read_study_file

# Beside the packages, in a clone and in the wheel.
FOLDER = Path(__file__).parents[2] / "examples"


@dataclass(frozen=True)
class Example:
    """Its about.toml, which is the one record of how it differs from the published study."""

    name: str
    title: str
    summary: str
    authors: str
    citation: str
    repository: str
    # Differences in the stimuli, the sample and the recruiter, which a researcher replaces anyway.
    materials: list[str]
    # Any other difference in what a rater sees, answers or is paid.
    procedure: list[str]
    # What the sources do not settle, and so may differ.
    unconfirmed: list[str]

    @property
    def differences(self) -> list[str]:
        return [*self.materials, *self.procedure]

    def settings(self) -> dict[str, Any]:
        return read_study_file(FOLDER / self.name / STUDY_FILE)


@cache
def examples() -> dict[str, Example]:
    return {
        path.parent.name: Example(path.parent.name, **tomllib.loads(path.read_text("utf-8")))
        for path in sorted(FOLDER.glob("*/about.toml"))
    }
