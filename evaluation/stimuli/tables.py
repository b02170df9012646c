"""Bringing in any table of stimuli or of pairs, and giving it back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO, cast

from django.core.files import File
from django.db import transaction

from analysis._wording import listed, quoted
from analysis.stimuli import (
    HIDDEN_COLUMNS,
    LABEL_COLUMNS,
    REAL,
    StimulusTable,
    read_pairs,
    read_stimuli,
)
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.files import file_hash
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Item, PairList, Project, Stimulus
from evaluation.stimuli.media.sources import MediaSource
from evaluation.stimuli.media.store import StagedMedia, describe_media, staged_media


@dataclass(frozen=True)
class StagedTable:
    filename: str
    digest: str
    table: StimulusTable
    media: StagedMedia


def import_stimuli(
    *,
    project: Project,
    file: File,
    media: File | None = None,
    name: str = "",
    actor: Actor = COMMAND,
) -> ExplanationSet:
    """A new set. `media` is a zip of the files that the table names."""
    with staged_table(file, MediaSource(upload=media)) as staged:
        return store_table(project=project, staged=staged, name=name, actor=actor)


@contextmanager
def staged_table(file: File, source: MediaSource) -> Iterator[StagedTable]:
    """The slow half of an import. Enter it before the transaction that calls `store_table`."""
    filename = PurePath(file.name or "stimuli").name
    table, digest = read_stimuli(cast(BinaryIO, file), name=filename), file_hash(file)
    showable = [column for column in table.columns if column not in HIDDEN_COLUMNS]
    with staged_media(table.frame[showable], source) as media:
        yield StagedTable(filename, media.digest(digest), table, media)


@transaction.atomic
def store_table(
    *, project: Project, staged: StagedTable, name: str = "", actor: Actor = COMMAND
) -> ExplanationSet:
    """The same table with the same media is imported only once."""
    table = staged.table
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if known := ExplanationSet.objects.filter(project=project, recipe__table=staged.digest).first():
        return known
    recipe = {
        "table": staged.digest,
        "columns": table.columns,
        "unclear": table.unclear,
        "repeated_rows": table.repeated_rows,
    }
    stimuli = ExplanationSet.objects.create(
        project=project, name=(name or staged.filename)[:200], recipe=recipe | staged.media.recipe
    )
    _store_rows(stimuli, table)
    staged.media.save_rows(stimuli)
    audit(actor, "Imported the stimuli.", stimuli)
    return stimuli


def _store_rows(stimuli: ExplanationSet, table: StimulusTable) -> None:
    rows = table.frame.to_dict("records")
    compared = {row["condition"] for row in rows if row["role"] == REAL}
    conditions = {
        name: stimuli.conditions.create(name=name, title=name, compared=name in compared)
        for name in dict.fromkeys(row["condition"] for row in rows if row["role"] == REAL)
        | dict.fromkeys(table.frame["condition"])
    }
    stored = [column for column in table.columns if column not in (*LABEL_COLUMNS, "role")]
    items: dict[str, Item] = {}
    for row in table.frame.drop_duplicates("item").to_dict("records"):
        items[row["item"]] = Item(
            explanations=stimuli,
            key=row["item"],
            role=row["role"],
            true_label=row.get("true_label", ""),
            columns={column: row[column] for column in stored if column in table.shared},
        )
    Item.objects.bulk_create(items.values(), batch_size=1000)

    def stimulus(row: dict) -> Stimulus:
        item = items[row["item"]]
        own = {column: row[column] for column in stored if item.columns.get(column) != row[column]}
        return Stimulus(
            item=item,
            condition=conditions[row["condition"]],
            label=row.get("label", ""),
            content={"columns": own},
        )

    Stimulus.objects.bulk_create(map(stimulus, rows), batch_size=1000)


def describe_table(stimuli: ExplanationSet) -> list[str]:
    """What was understood, in sentences, so that a misreading is seen before raters see it."""
    roles = list(stimuli.items.values_list("role", flat=True))
    conditions = [quoted(each.name) for each in stimuli.compared_conditions]
    sentences = [
        f"The table has {roles.count(REAL):,} items under {listed(conditions, limit=20)}.",
        f"Its other columns are {listed(stimuli.columns, limit=20)}.",
        *(
            f"Items with the role {role}: {roles.count(role):,}."
            for role in dict.fromkeys(roles)
            if role != REAL
        ),
    ]
    if repeated := stimuli.recipe["repeated_rows"]:
        sentences.append(f"Rows that repeat an item and a condition, and count once: {repeated:,}.")
    if unclear := list(stimuli.recipe["unclear"]):
        sentences.append(f"Such rows disagree in {listed(unclear)}, so those columns are left out.")
    return sentences + describe_media(stimuli)


def table_lines(stimuli: ExplanationSet) -> Iterator[str]:
    """The set in the form that is imported. JSON Lines, since a CSV must guard against formulas."""
    rows = Stimulus.objects.filter(item__explanations=stimuli).select_related("item", "condition")
    for stimulus in rows.iterator():
        cells = stimulus.cells | {"role": stimulus.item.role}
        row = {"item": stimulus.item.key, "condition": stimulus.condition.name}
        row |= {column: cells[column] for column in stimuli.columns}
        yield json.dumps(row, ensure_ascii=False) + "\n"


def import_pairs(*, stimuli: ExplanationSet, file: File) -> PairList:
    filename = PurePath(file.name or "pairs").name
    frame = read_pairs(cast(BinaryIO, file), name=filename)
    real = Stimulus.objects.filter(item__explanations=stimuli, item__role=REAL)
    names = {
        (item, name.casefold()): name
        for item, name in real.values_list("item__key", "condition__name")
    }
    pairs = []
    for row, item, *sides in frame.itertuples():
        if lacking := [side for side in sides if (item, side.casefold()) not in names]:
            raise Refused(
                f"{filename}, row {row}: the stimuli have no item {item} under {lacking[0]}. "
                "Correct the pair, or remove it."
            )
        pairs.append([item, *(names[item, side.casefold()] for side in sides)])
    return PairList.objects.create(explanations=stimuli, pairs=pairs)


def pair_lines(pair_list: PairList) -> Iterator[str]:
    for item, first, second in pair_list.pairs:
        yield json.dumps({"item": item, "first": first, "second": second}) + "\n"
