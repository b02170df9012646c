"""What the formats whose cells name a file have in common."""

import posixpath
import unicodedata
from dataclasses import dataclass

from analysis._wording import quoted
from analysis.errors import InputError
from evaluation.design.formats.base import Format

LONGEST_PATH = 500


@dataclass(frozen=True)
class ShownFile:
    """All that a page may know about a file, which includes neither its name nor its hash."""

    address: str
    description: str
    width: int
    height: int
    # The form field that counts its plays.
    field: str
    # What a rater is told before and after a required listen. Empty if none is required.
    listening: tuple[str, ...]


class MediaFormat(Format):
    """`read` gives a path, and `render` takes the `ShownFile` that stands for it."""

    assets = ("evaluation/media.css", "evaluation/media.js")
    # The endings by which a cell is known to name such a file. Its content decides the rest.
    suffixes: tuple[str, ...]
    # Completes "It is not …".
    accepted: str

    def names_a_file(self, cell: str) -> bool:
        cell = cell.strip()
        is_short_line = len(cell) <= LONGEST_PATH and "\n" not in cell
        return is_short_line and cell.lower().endswith(self.suffixes) and "://" not in cell

    def read(self, cell: str, source: str) -> str:
        if not self.names_a_file(cell):
            raise InputError(f"{quoted(cell)} is not the path of {self.accepted}.")
        return media_path(cell)


def media_path(cell: str) -> str:
    """One spelling for a path, whichever system it was typed on."""
    return posixpath.normpath(unicodedata.normalize("NFC", cell.strip()).replace("\\", "/"))
