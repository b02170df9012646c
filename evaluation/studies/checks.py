"""What stops a launch, and what a researcher should know before one."""

import math
from itertools import combinations

from evaluation.models import Study
from evaluation.models.explanations import stimulus_text
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.planning import false_labels
from evaluation.studies.recruiting_settings import plan_of

MOSTLY = 0.5
MAX_OPTIONS = 50
_LISTED = 20
_CARE = ("ethics_approval", "content_warning", "support_contacts")


def launch_blockers(study: Study) -> list[str]:
    design, materials = study.design, _materials(study)
    items, labels = materials.complete, materials.labels
    blockers = []
    if study.sensitive and (lacking := [name for name in _CARE if not getattr(design, name)]):
        blockers.append(f"A study of sensitive texts needs: {', '.join(lacking)}.")
    if materials.missing and not design.skip_incomplete:
        blockers.append(
            f"{_missing_cells(materials)} Import a complete table, drop a condition, or choose to "
            "leave these items out (skip_incomplete)."
        )
    if not items:
        return [*blockers, "No item has an explanation in every chosen condition."]
    if design.show_document and (bare := sum(not item.text for item in items)):
        blockers.append(
            f"The study shows documents, but {bare:,} of the items have none. Import a document "
            "column, or hide the document (show_document)."
        )
    if design.task_type.needs_true_labels and not all(item.true_label for item in items):
        blockers.append("This task needs every item's true label. Import a true_label column.")
    elif design.task_type.needs_true_labels and {item.true_label for item in items}.isdisjoint(
        stimulus.label for stimulus in materials.stimuli
    ):
        blockers.append("No predicted label is ever a true one. Spell both columns the same way.")
    if design.task_type.field == "label" and not 2 <= len(labels) <= MAX_OPTIONS:
        blockers.append(f"Raters choose among 2 to {MAX_OPTIONS} labels; these have {len(labels)}.")
    if design.checks and len(labels) < 2:
        blockers.append("Attention checks need explanations of at least two labels.")
    if design.foil_share and not all(false_labels(*row, labels) for row in items.items()):
        blockers.append("Some items have no false topic left to show. Set foil_share to 0.")
    longest = math.ceil(len(items) / math.ceil(len(items) / design.block_size))
    if longest + design.practice > len(items):
        blockers.append(
            f"Practice uses items that a person does not meet later, but {longest} trials and "
            f"{design.practice} for practice are more than the {len(items)} items. "
            "Give each person fewer trials (block_size)."
        )
    return blockers


def launch_warnings(study: Study) -> list[str]:
    materials = _materials(study)
    warnings = _lookalike_conditions(study, materials)
    if materials.missing and study.design.skip_incomplete:
        warnings.append(f"{_missing_cells(materials)} These items are left out.")
    if study.design.task_type.needs_true_labels and all(
        stimulus.label == item.true_label
        for item, row in materials.complete.items()
        for stimulus in row.values()
    ):
        warnings.append(
            "The advice is right on every item, so over-reliance cannot be measured. "
            "Use explanations that include some of the model's mistakes."
        )
    warnings += _doubtful_forms(study, materials)
    plan = plan_of(study)
    if study.design.keep_out and not (plan.paid or plan.invitations or plan.require_id):
        warnings.append(
            "Only people who come with an id can be kept out. Require an id, or use invitations."
        )
    if study.explanations.training:
        warnings += study.explanations.training.collapse_warnings
    return warnings


def _materials(study: Study) -> Materials:
    return load_materials(study.explanations, study.design.conditions)


def _missing_cells(materials: Materials) -> str:
    cells = [f"{key} × {name}" for key, names in materials.missing.items() for name in names]
    more = f", and {len(cells) - _LISTED:,} more" if len(cells) > _LISTED else ""
    return f"These item × condition cells are missing: {', '.join(cells[:_LISTED])}{more}."


def _doubtful_forms(study: Study, materials: Materials) -> list[str]:
    warnings = []
    if ignored := study.explanations.recipe.get("ignored"):
        warnings.append(
            f"The import did not use these columns: {', '.join(ignored)}. The optional ones are "
            "document, true_label and probability."
        )
    for name in study.design.conditions:
        contents = [row[name].content for row in materials.complete.values()]
        if len(forms := {form for content in contents for form in content}) > 1:
            warnings.append(f"{name} mixes {' and '.join(sorted(forms))}. Check that you meant it.")
        if contents and not study.design.show_document and not any(map(stimulus_text, contents)):
            warnings.append(
                f"{name} has no explanation and the document is hidden, so its raters can only "
                "guess. Show the document (show_document)."
            )
    return warnings


def _lookalike_conditions(study: Study, materials: Materials) -> list[str]:
    rows, warnings = materials.complete.values(), []
    for first, second in combinations(study.conditions.all(), 2):
        same = sum(row[first.name].content == row[second.name].content for row in rows)
        if same > MOSTLY * len(rows):
            warnings.append(
                f"{first} and {second} show the same text for {same / len(rows):.0%} of the items, "
                "so raters cannot tell them apart there. Consider leaving one of them out."
            )
    return warnings
