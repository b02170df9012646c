"""The files that a design shows: whether they are all there, and their part in its hash."""

from collections.abc import Iterable

from evaluation.design.formats import MEDIA_FORMATS
from evaluation.design.formats.media import media_path
from evaluation.design.study import Design
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Stimulus, Study
from evaluation.stimuli.media.store import fault_of, lost_files, named_faults
from evaluation.studies.materials import Materials


def shown_paths(design: Design, stimuli: Iterable[Stimulus]) -> list[str]:
    parts = [part for screen in design.screens for part in screen.parts]
    columns = list(dict.fromkeys(part.column for part in parts if part.format in MEDIA_FORMATS))
    rows = (stimulus.cells for stimulus in (stimuli if columns else ()))
    cells = (row[column] for row in rows for column in columns)
    return list(dict.fromkeys(media_path(c) for c in cells if c and isinstance(c, str)))


def check_media(design: Design, stimuli: ExplanationSet, materials: Materials) -> None:
    if not (paths := _all_paths(design, materials)):
        return
    held = set(stimuli.assets.values_list("path", flat=True))
    if faults := [fault_of(stimuli, path) for path in paths if path not in held]:
        raise Refused(
            f"{named_faults(faults, len(faults))} Put working files in the table's folder or its "
            "zip, and import the table again."
        )


def frozen_media(study: Study, materials: Materials) -> dict[str, dict[str, str]]:
    """For the frozen design, the hash of each file. Nothing for a study that shows none."""
    if not (paths := _all_paths(study.design, materials)):
        return {}
    if lost := [f"{path} is gone from the file store" for path in lost_files(study.explanations)]:
        raise Refused(f"{named_faults(lost, len(lost))} Restore them from a backup.")
    hashes = dict(study.explanations.assets.values_list("path", "sha256"))
    return {"media": {path: hashes[path] for path in paths}}


def _all_paths(design: Design, materials: Materials) -> list[str]:
    rows = materials.everything.values()
    return shown_paths(design, (stimulus for row in rows for stimulus in row.values()))
