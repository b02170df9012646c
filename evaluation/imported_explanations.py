"""Bringing explanations in from a table, and giving a set back as one."""

import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import BinaryIO, cast

import pandas as pd
from django.core.files import File
from django.db import transaction

from analysis.explanations import read_explanations
from evaluation.corpora import file_hash
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Item, Project, Stimulus


def import_explanations(*, project: Project, file: File, name: str = "") -> ExplanationSet:
    """A new set. The same file is imported only once."""
    filename = PurePath(file.name or "explanations").name
    frame = read_explanations(cast(BinaryIO, file), name=filename)
    digest = file_hash(file)
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if known := ExplanationSet.objects.filter(project=project, recipe__imported=digest).first():
            return known
        explanations = ExplanationSet.objects.create(
            project=project,
            name=(name or filename)[:200],
            recipe={"imported": digest, "ignored": frame.attrs["ignored"]},
        )
        # Where conditions come from different models, the lowest stands, as in the paper's sample.
        lowest = frame["probability"].groupby(frame["item"]).min().dropna()
        Item.objects.bulk_create(
            (
                Item(
                    explanations=explanations,
                    key=row["item"],
                    text=row["document"],
                    true_label=row["true_label"],
                    probability=lowest.get(row["item"]),
                )
                for row in frame.drop_duplicates("item").to_dict("records")
            ),
            batch_size=1000,
        )
        _store_conditions(explanations, frame)
    return explanations


def add_conditions(*, explanations: ExplanationSet, file: File) -> ExplanationSet:
    """Further explanations of a set's own items, so that they can share a study."""
    filename = PurePath(file.name or "explanations").name
    documents = dict(explanations.items.values_list("key", "text"))
    frame = read_explanations(cast(BinaryIO, file), name=filename, documents=documents)
    # The reader trims cells, so a document that merely went out and came back is the same.
    own = frame["item"].map(documents)
    for rows, cause in (
        (own.isna(), "is not in this set. Download the set's table to see its items"),
        (frame["document"].str.strip() != own.fillna("").str.strip(), "has another document here"),
    ):
        if rows.any():
            first = frame[rows].iloc[0]
            raise Refused(f"{filename}, row {first.name}: item {first['item']} {cause}.")
    # Raters would otherwise be offered "music" beside "Music".
    labels = Stimulus.objects.filter(item__explanations=explanations).values_list(
        "label", flat=True
    )
    usual = {label.casefold(): label for label in labels.distinct()}
    frame["label"] = [usual.get(label.casefold(), label) for label in frame["label"]]
    with transaction.atomic():
        explanations = ExplanationSet.objects.select_for_update(no_key=True).get(pk=explanations.pk)
        taken = {condition.name.casefold() for condition in explanations.conditions.all()}
        if clash := [name for name in frame["condition"].unique() if name.casefold() in taken]:
            raise Refused(f"This set already has a condition {clash[0]!r}. Give it another name.")
        _store_conditions(explanations, frame)
        if explanations.recipe.pop("imported", None):  # It no longer equals its first file.
            explanations.save(update_fields=["recipe"])
    return explanations


def explanation_lines(explanations: ExplanationSet) -> Iterator[str]:
    """The set in the form that is imported. JSON Lines, since a CSV must guard against formulas."""
    stimuli = Stimulus.objects.filter(item__explanations=explanations).order_by("condition", "item")
    for stimulus in stimuli.select_related("item", "condition").iterator():
        [explanation] = stimulus.content.values()
        row = {
            "item": stimulus.item.key,
            "condition": stimulus.condition.name,
            "label": stimulus.label,
            "explanation": explanation,
            "document": stimulus.item.text,
            "true_label": stimulus.item.true_label,
            "probability": stimulus.item.probability,
        }
        yield json.dumps(row, ensure_ascii=False) + "\n"


def _store_conditions(explanations: ExplanationSet, frame: pd.DataFrame) -> None:
    items = dict(explanations.items.values_list("key", "pk"))
    conditions = {
        name: explanations.conditions.create(name=name, title=name)
        for name in frame["condition"].unique()
    }
    Stimulus.objects.bulk_create(
        (
            Stimulus(
                item_id=items[row["item"]],
                condition=conditions[row["condition"]],
                label=row["label"],
                content=row["content"],
            )
            for row in frame.to_dict("records")
        ),
        batch_size=1000,
    )
