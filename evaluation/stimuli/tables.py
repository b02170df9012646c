"""Bringing in any table of stimuli or of pairs, and giving it back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import BinaryIO, cast

from django.core.files import File

from analysis._wording import listed, quoted
from analysis.stimuli import (
    HIDDEN_COLUMNS,
    LABEL_COLUMNS,
    REAL,
    StimulusTable,
    read_pairs,
    read_stimuli,
)
from evaluation.core.audit import COMMAND, Actor
from evaluation.core.bulk import insert_in_turns
from evaluation.core.files import file_hash
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Item, PairList, Project, Stimulus
from evaluation.stimuli.media.sources import MediaSource
from evaluation.stimuli.media.store import describe_media, staged_media
from evaluation.stimuli.sets import StagedSet, staged_set


def import_stimuli(
    *,
    project: Project,
    file: File,
    media: File | None = None,
    name: str = "",
    actor: Actor = COMMAND,
) -> ExplanationSet:
    """A new set. `media` is a zip of the files that the table names."""
    source = MediaSource(upload=media)
    with staged_table(project=project, file=file, source=source, name=name, actor=actor) as staged:
        return staged.publish()


@contextmanager
def staged_table(
    *, project: Project, file: File, source: MediaSource, name: str = "", actor: Actor = COMMAND
) -> Iterator[StagedSet]:
    """The slow half of an import. The same table with the same media is imported only once."""
    filename = PurePath(file.name or "stimuli").name
    table, digest = read_stimuli(cast(BinaryIO, file), name=filename), file_hash(file)
    showable = [column for column in table.columns if column not in HIDDEN_COLUMNS]
    with staged_media(table.frame[showable], source) as media:
        recipe = {
            "table": media.digest(digest),
            "columns": table.columns,
            "unclear": table.unclear,
            "repeated_rows": table.repeated_rows,
        }

        def fill(stimuli: ExplanationSet) -> None:
            _store_rows(stimuli, table)
            media.save_rows(stimuli)

        with staged_set(
            project=project,
            fill=fill,
            same={"recipe__table": recipe["table"]},
            fields=lambda: {"name": (name or filename)[:200], "recipe": recipe | media.recipe},
            sentence="Imported the stimuli.",
            actor=actor,
        ) as staged:
            yield staged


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
    insert_in_turns(items.values())
    ids = dict(stimuli.items.values_list("key", "pk"))

    def stimulus(row: dict) -> Stimulus:
        item = items[row["item"]]
        own = {column: row[column] for column in stored if item.columns.get(column) != row[column]}
        return Stimulus(
            item_id=ids[item.key],
            condition=conditions[row["condition"]],
            label=row.get("label", ""),
            content={"columns": own},
        )

    insert_in_turns(map(stimulus, rows))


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
    pair_list = read_pair_list(stimuli=stimuli, file=file)
    pair_list.save()
    return pair_list


def read_pair_list(*, stimuli: ExplanationSet, file: File) -> PairList:
    """Not saved yet."""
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
    return PairList(explanations=stimuli, pairs=pairs)


def pair_lines(pair_list: PairList) -> Iterator[str]:
    for item, first, second in pair_list.pairs:
        yield json.dumps({"item": item, "first": first, "second": second}) + "\n"
