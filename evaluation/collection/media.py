"""A sitting's images and recordings: their addresses, and the count of their plays."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from evaluation.design.formats import FORMATS
from evaluation.design.formats.media import ShownFile
from evaluation.design.screens import Part
from evaluation.models import Asset, Study
from evaluation.stimuli.media.responses import StoredFile
from evaluation.studies.paging import PAGE_SIZE
from evaluation.studies.planning import PlannedTrial
from evaluation.studies.shown_media import shown_paths

PLAYS = "plays"
_MOST_DIGITS = 4


@dataclass(frozen=True, slots=True)
class PlacedFile:
    """A file in its place on a trial's page."""

    address: str
    stored: StoredFile
    column: str
    # None where it is shown once, for every side.
    side: int | None
    # The form field that counts its plays.
    field: str


class SittingMedia:
    """A rater's addresses only count up, so that not even equal files have equal ones."""

    def __init__(self, study: Study, trials: Sequence[PlannedTrial], *, for_rater: bool) -> None:
        paths = shown_paths(study.design, (each for trial in trials for each in trial.stimuli))
        self._assets: dict[str, Asset] = {}
        if paths:
            assets = Asset.objects.filter(explanations__in=study.stimulus_sets, path__in=paths)
            self._assets = {asset.path: asset for asset in assets}
        self._words, self._for_rater = study.design.words, for_rater
        self._numbers: dict[Hashable, int] = {}

    def place(
        self, trial: PlannedTrial, part: Part, side: int | None, *, path: str, alt: str, nth: int
    ) -> tuple[PlacedFile, Markup]:
        """It is the `nth` file of its trial."""
        asset = self._assets[path]
        # An item that is asked again keeps its addresses, and so is not fetched again.
        key = (trial.item and trial.item.pk, part.column, side, path)
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        address = f"media/{number}" if self._for_rater else asset.get_absolute_url()
        # Trials that share a page must not share a field.
        field = f"{PLAYS}.{number if PAGE_SIZE in trial.details else nth}"
        placed = PlacedFile(address, StoredFile.of(asset), part.column, side, field)
        listening = (self._words["listen"], self._words["listened"]) if part.full_listen else ()
        shown = ShownFile(address, alt, asset.width, asset.height, placed.field, listening)
        return placed, FORMATS[part.format].render(shown)


def counted_plays(files: Sequence[PlacedFile], posted: Mapping[str, Any]) -> dict[str, Any]:
    """For an answer's `PLAYS`: by column, a count, or a count for each side's number from 0.

    Without JavaScript there are none. A broken count never costs the answer.
    """
    plays: dict[str, Any] = {}
    for file in files:
        text = str(posted.get(file.field, ""))
        if text.isdecimal() and len(text) <= _MOST_DIGITS:
            if file.side is None:
                plays[file.column] = int(text)
            else:
                plays.setdefault(file.column, {})[str(file.side)] = int(text)
    return plays
