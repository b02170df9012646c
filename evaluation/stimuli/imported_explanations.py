"""Bringing explanations in from a table, and giving a set back as one."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, cast

import pandas as pd
from django.core.files import File
from django.db import transaction

from analysis._wording import listed, quoted
from analysis.explanations import read_explanations
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import execute_with_values, insert_in_turns
from evaluation.core.files import file_hash
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Item, Project, Stimulus
from evaluation.stimuli.sets import StagedSet, staged_set


def import_explanations(
    *, project: Project, file: File, name: str = "", actor: Actor = COMMAND
) -> ExplanationSet:
    """A new set. The same file is imported only once."""
    with staged_explanations(project=project, file=file, name=name, actor=actor) as staged:
        return staged.publish()


def staged_explanations(
    *, project: Project, file: File, name: str = "", actor: Actor = COMMAND
) -> AbstractContextManager[StagedSet]:
    filename = PurePath(file.name or "explanations").name
    frame = read_explanations(cast(BinaryIO, file), name=filename)
    recipe = {"imported": file_hash(file), "ignored": frame.attrs["ignored"]}
    return staged_set(
        project=project,
        fill=partial(_store_rows, frame),
        same={"recipe__imported": recipe["imported"]},
        fields=lambda: {"name": (name or filename)[:200], "recipe": recipe},
        sentence="Imported the explanations.",
        actor=actor,
    )


def _store_rows(frame: pd.DataFrame, explanations: ExplanationSet) -> None:
    # Where conditions come from different models, the lowest stands, as in the paper's sample.
    lowest = frame["probability"].groupby(frame["item"]).min().dropna().to_dict()
    insert_in_turns(
        Item(
            explanations=explanations,
            key=row["item"],
            text=row["document"],
            true_label=row["true_label"],
            probability=lowest.get(row["item"]),
        )
        for row in frame.drop_duplicates("item").to_dict("records")
    )
    items = dict(explanations.items.values_list("key", "pk"))
    conditions = _create_conditions(explanations, frame)
    insert_in_turns(
        Stimulus(
            item_id=items[row["item"]],
            condition_id=conditions[row["condition"]],
            label=row["label"],
            content=row["content"],
        )
        for row in frame.to_dict("records")
    )


def add_conditions(
    *, explanations: ExplanationSet, file: File, actor: Actor = COMMAND
) -> ExplanationSet:
    """Further explanations of a set's own items, so that they can share a study."""
    if explanations.is_table:
        raise Refused("Add the rows to your table of stimuli, and import it again.")
    filename = PurePath(file.name or "explanations").name
    condition_count = explanations.conditions.count()
    items = {item.key: item for item in explanations.items.all()}
    frame = read_explanations(
        cast(BinaryIO, file),
        name=filename,
        items={k: {"document": v.text, "true_label": v.true_label} for k, v in items.items()},
        labels=_labels(explanations),
    )
    # The set is in use, so the new rows come all at once, and are made ready beforehand.
    rows = [
        (items[row["item"]].pk, row["condition"], row["label"], json.dumps(row["content"]))
        for row in frame.to_dict("records")
    ]
    with transaction.atomic():
        explanations = ExplanationSet.objects.select_for_update(no_key=True).get(pk=explanations.pk)
        taken = [condition.name.casefold() for condition in explanations.conditions.all()]
        if clash := [name for name in frame["condition"].unique() if name.casefold() in taken]:
            raise Refused(f"This set already has a condition {clash[0]!r}. Give it another name.")
        if len(taken) != condition_count:
            raise Refused("This set has just gained other conditions. Add this file again.")
        is_frozen = explanations.studies.filter(frozen__isnull=False).exists()
        _complete_items(items, frame, filename, is_frozen=is_frozen)
        conditions = _create_conditions(explanations, frame)
        execute_with_values(
            "INSERT INTO evaluation_stimulus (item_id, condition_id, label, content) {values}",
            [(item, conditions[name], *shown) for item, name, *shown in rows],
        )
        if explanations.recipe.pop("imported", None):  # It no longer equals its first file.
            explanations.save(update_fields=["recipe"])
        audit(actor, "Added conditions.", explanations, ", ".join(frame["condition"].unique()))
    return explanations


def describe_import(explanations: ExplanationSet) -> list[str]:
    """What was understood, in sentences, so that a misreading is seen before raters see it."""
    items = explanations.items
    sentences = [
        f"The set has {_counted(items.count(), 'item')}, {items.exclude(text='').count():,} with a "
        f"document and {items.exclude(true_label='').count():,} with a true label.",
        f"The labels are {listed(list(map(quoted, _labels(explanations))), limit=20)}.",
    ]
    for condition in explanations.conditions.all():
        contents = list(condition.stimuli.values_list("content", flat=True))
        forms = [_counted(n, *form) for form, n in Counter(map(_form, contents)).items()]
        sentences.append(f"{quoted(condition.name)} has {listed(forms)}.")
        if repeats := sum(map(_repeats_a_word, contents)):
            sentences.append(
                f"In {repeats:,} of them a word is marked wherever it stands; to mark one place "
                "only, give character offsets."
            )
    if ignored := explanations.recipe.get("ignored"):
        sentences.append(f"Columns that were not used: {listed(list(map(quoted, ignored)))}.")
    return sentences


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


def _labels(explanations: ExplanationSet) -> list[str]:
    predicted = explanations.items.values_list("stimuli__label", "true_label").order_by().distinct()
    return sorted({label for both in predicted for label in both if label})


def _complete_items(
    items: dict[str, Item], frame: pd.DataFrame, filename: str, *, is_frozen: bool
) -> None:
    """Give items the documents and true labels that they lacked."""
    for column, field in (("document", "text"), ("true_label", "true_label")):
        completed = []
        for row, key, value in frame[["item", column]].drop_duplicates("item").itertuples():
            if value and not getattr(items[key], field):
                if is_frozen:
                    raise Refused(
                        f"{filename}, row {row}: item {key} has no {column} in this set, and "
                        "cannot gain one, because a launched study uses it. Leave that column "
                        "out, or import all the rows as a new set."
                    )
                setattr(items[key], field, value)
                completed.append(items[key])
        Item.objects.bulk_update(completed, [field], batch_size=500)


def _form(content: dict) -> tuple[str, str]:
    if "highlights" in content:
        return "highlighted document", ""
    if "keywords" in content:
        return "list", " of keywords"
    return "free text" if content["text"] else "empty explanation", ""


def _counted(number: int, noun: str, rest: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}{rest}"


def _repeats_a_word(content: dict) -> bool:
    marks = [(text, weight) for text, weight in content.get("highlights", ()) if weight]
    return len(set(marks)) < len(marks)


def _create_conditions(explanations: ExplanationSet, frame: pd.DataFrame) -> dict[str, int]:
    names = frame["condition"].unique()
    return {name: explanations.conditions.create(name=name, title=name).pk for name in names}
