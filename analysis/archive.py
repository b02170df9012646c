"""The replication archive: one zip from which anyone can repeat a study's analysis."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Annotated, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ValidationError

from analysis._wording import listed, quoted
from analysis.errors import InputError
from analysis.export import frame_lines, without_guard
from analysis.plan import AnalysisPlan, numbers
from analysis.presets import upgraded
from analysis.report import Record, zipped
from analysis.report.document import SIMULATED
from analysis.tables import read_table
from analysis.tables._limits import check_bytes

__all__ = ["is_archive", "read_archive", "write_archive"]

_MANIFEST = "analysis.json"
_TEXTS = {
    "worker": "The rater's pseudonym.",
    "item": "What was judged, such as a document or an input.",
    "condition": "The system or method. In a pairwise trial, the one shown first.",
    "other": "In a pairwise trial, the condition shown second.",
    "status": "What became of the rater's work. Only `completed` is counted. The results "
    "without exclusions also count `excluded`, and `once_excluded`: someone whose exclusion was "
    "undone after they had been replaced.",
    "topic": "The label that the trial showed.",
    "true_topic": "The document's true label.",
    "band": "The band of the model's probability from which the item was drawn.",
    "phase": "The name of the trial's phase.",
    "choice": "The label that the rater chose.",
    "source": "`person`, or `simulated`.",
}
_NUMBERS = {
    "block": "The number of the rater's block of trials.",
    "wave": "The number of the block's wave. replicate.R makes no allowance for stopping.",
    "place": "Where a trial shows several outputs and has a row for each, this one's place.",
    "position": "The trial's place in its block.",
    "phase_number": "The number of the trial's phase, from 1.",
    "conf": "Confidence, from 1 to 5.",
    "time": "Seconds, measured in the page. Empty without JavaScript.",
    "server_time": "Seconds, measured by the server. Never pooled with `time`.",
    "trials_on_page": "How many trials shared the page, whose times are divided by this.",
    "hidden": "1 if the tab was hidden during the trial's page.",
    "pred": "1 for Yes, 0 for No.",
    "foil": "1 if the topic shown was false.",
    "correct": "1 if the answer was right.",
    "advice_right": "1 if the model's advice was the true label.",
    "advised": "1 if the trial showed the model's advice.",
    "followed": "1 if the rater chose the label that was advised.",
    "first_chosen": "1 if `condition` was preferred, 0 if `other` was, and 0.5 for a tie.",
}
_WITHHELD = """\
This study's texts are sensitive, so the archive holds none of what raters were shown. The texts
are left out of stimuli.csv and design.json, which therefore does not match the plan's hash.

"""
_CODEBOOK = """\
# Replication archive

{label}To repeat the whole analysis, run `studyplatform analyze` on this zip file. To repeat the
headline tests in R, unpack it and run `Rscript replicate.R`.

| File | Holds |
|---|---|
| answers.csv | One row for each answer to a real trial, counted or not |
| stimuli.csv | What was shown for each item under each condition |
| design.json | The design, exactly as it was frozen at launch. amendment-N.json are extensions |
| analysis.json | The analysis plan, and the record of how the study ran |
| plan.csv | The comparisons, the conditions, and how each outcome is read, for the R script |

CSV files are UTF-8 with a byte-order mark. Text that begins with `=`, `+`, `-` or `@` has a
leading apostrophe, so that a spreadsheet does not run it. So has such a sign after a semicolon,
a tab or a line break. Free text, the questionnaire and the
times of day are left out, because they can identify people.

## Columns of answers.csv

| Column | Is |
|---|---|
{columns}
"""


class _Manifest(BaseModel):
    format: Literal[1]
    plan: Annotated[AnalysisPlan, BeforeValidator(upgraded)]
    record: Record


def write_archive(
    answers: pd.DataFrame,
    *,
    stimuli: pd.DataFrame,
    design: str,
    plan: AnalysisPlan,
    record: Record,
    withheld: bool = False,
    amendments: Mapping[str, str] | None = None,
) -> bytes:
    """Only the columns that the codebook knows, and the plan's outcomes, go in.

    `withheld` says that the caller has taken the texts out of `stimuli` and `design`.
    """
    extra = "The answer to a question. design.json has its wording and its scale."
    meanings = {outcome.source: extra for outcome in plan.outcomes} | _TEXTS | _NUMBERS
    listed_spans = "Each span's start and end in code points, and its category, as JSON."
    meanings |= {outcome.spans: listed_spans for outcome in plan.outcomes if outcome.spans}
    answers = answers.assign(source="simulated" if plan.simulated else "person")
    answers = answers[[column for column in answers.columns if column in meanings]]
    codebook = _CODEBOOK.format(
        label=f"{SIMULATED}\n\n" * plan.simulated + _WITHHELD * withheld,
        columns="\n".join(f"| `{column}` | {meanings[column]} |" for column in answers.columns),
    )
    script = files("analysis.report") / "templates" / "replicate.R"
    return zipped(
        {
            "codebook.md": codebook,
            "answers.csv": "".join(frame_lines([answers])),
            "stimuli.csv": "".join(frame_lines([stimuli])),
            "design.json": design,
            **(amendments or {}),
            _MANIFEST: _Manifest(format=1, plan=plan, record=record).model_dump_json(indent=2),
            "plan.csv": "".join(frame_lines([_plan_table(plan)])),
            "replicate.R": script.read_text(encoding="utf-8"),
        }
    )


def _plan_table(plan: AnalysisPlan) -> pd.DataFrame:
    """A row of the role `where`, `minus`, `unless` or `missing` belongs to its outcome."""
    rows: list[tuple[object, ...]] = [
        ("family", plan.family),
        ("pairs", "all" if plan.all_pairs else "baseline"),
        ("baseline", plan.baseline),
        *(("condition", name) for name in plan.conditions if name != plan.baseline),
        *(("group", "item", *pair) for pair in plan.item_groups.items()),
    ]
    for each in plan.outcomes:
        rows.append((each.kind, each.name, each.source, None))
        rows += [("where", each.name, *rule) for rule in each.where.items()]
        rows += [("minus", each.name, *rule) for rule in each.minus.items()]
        rows += [("unless", each.name, *rule) for rule in each.unless.items()]
        rows += [("missing", each.name, each.source, code) for code in each.missing]
        rows += [("together", each.name)] * each.together
        rows += [("complement", each.name)] * each.complement
        rows += [("credited_by", each.name, each.credited_by)] * bool(each.credited_by)
    columns = ["role", "name", "column", "value"]
    return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)


def is_archive(content: bytes) -> bool:
    try:
        return _folder(zipfile.ZipFile(io.BytesIO(content))) is not None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def read_archive(content: bytes, name: str) -> tuple[pd.DataFrame, AnalysisPlan, Record]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    manifest = _read_manifest(_member(archive, _MANIFEST, name), name)
    plan, place = manifest.plan, f"answers.csv in {name}"
    text = _member(archive, "answers.csv", name)
    needed = ["worker", "item", "condition", "status", *["other"] * plan.pairwise]
    needed += ["block", "position", "place"] * plan.together
    needed += ["wave"] * bool(plan.waves)
    needed += [outcome.spans for outcome in plan.outcomes if outcome.spans]
    if len(text.splitlines()) == 1:
        return pd.DataFrame(columns=needed), plan, manifest.record
    table = read_table(io.BytesIO(text), name=place, expect=needed)
    answers = table.frame.rename(columns={table.column(header): header for header in needed})
    for column in answers.columns:
        if column in _NUMBERS or column in [outcome.source for outcome in plan.outcomes]:
            strays = answers[column][numbers(answers, column).isna() & (answers[column] != "")]
            _refuse_any(strays, place, "is not a number")
            answers[column] = answers[column].replace("", "nan").map(float)
        else:
            answers[column] = answers[column].map(without_guard)
    for column in sorted({"condition", "other"} & set(needed)):
        unknown = answers[column][~answers[column].isin(plan.conditions)]
        _refuse_any(unknown, place, "is not one of the plan's conditions")
    return answers, plan, manifest.record


def _refuse_any(cells: pd.Series, place: str, problem: str) -> None:
    if len(cells):
        raise InputError(
            f"{place}, row {cells.index[0]}: {quoted(cells.iloc[0])} under {cells.name} {problem}. "
            "Download the archive again."
        )


def _folder(archive: zipfile.ZipFile) -> str | None:
    """An archive that was unpacked and zipped again has its files in a folder."""
    found = [path for path in archive.namelist() if path.rpartition("/")[2] == _MANIFEST]
    return found[0].removesuffix(_MANIFEST) if found else None


def _member(archive: zipfile.ZipFile, member: str, name: str) -> bytes:
    try:
        entry = archive.getinfo(f"{_folder(archive)}{member}")
        check_bytes(entry.file_size, name, unpacked=True)
        return archive.read(entry)
    except InputError:
        raise
    except (KeyError, ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{name} has no readable {member}. Download the archive again.") from None


def _read_manifest(content: bytes, name: str) -> _Manifest:
    try:
        return _Manifest.model_validate_json(content)
    except ValidationError as error:
        places = [".".join(map(str, each["loc"])) or "its JSON" for each in error.errors()]
        advice = "Upgrade studyplatform" if "format" in places else "Download the archive again"
        raise InputError(
            f"{_MANIFEST} in {name} is faulty in {listed(places)}. {advice}."
        ) from None
