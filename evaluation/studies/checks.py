"""What stops a launch, and what a researcher should know before one."""

import math
from collections import Counter
from itertools import combinations

from evaluation.design.presets.base import LabelChoice
from evaluation.design.screens import OTHERS
from evaluation.design.study import Design
from evaluation.models import Stimulus, Study, Trial
from evaluation.models.explanations import stimulus_text
from evaluation.stimuli.media.store import media_columns
from evaluation.studies.materials import Materials, load_materials
from evaluation.studies.planning import false_labels
from evaluation.studies.promises import unpaid_promises
from evaluation.studies.recruiting_settings import recruiting_of

MOSTLY = 0.5
MAX_OPTIONS = 50
_LISTED = 20
_FEW_IN_A_WAVE = 10
# An output can seldom be judged without these, and none is shown by default.
_CONTEXT_COLUMNS = ("instruction", "prompt", "question", "source", "context")
CARE = ("ethics_approval", "content_warning", "support_contacts")


def launch_blockers(study: Study, materials: Materials | None = None) -> list[str]:
    design, materials = study.design, materials or load_materials(study)
    items = materials.real
    blockers = []
    if study.sensitive and (lacking := [name for name in CARE if not getattr(design, name)]):
        blockers.append(f"A study of sensitive texts needs: {', '.join(lacking)}.")
    if materials.missing and not (design.skip_incomplete or design.show):
        blockers.append(
            f"{_missing_cells(materials)} Import a complete table, drop a condition, or choose to "
            "leave these items out (skip_incomplete)."
        )
    if not items:
        return [*blockers, "No item has all that a trial of the chosen conditions needs."]
    shows_documents = design.show_document and not design.show
    if shows_documents and (bare := sum(not item.text for item in items)):
        blockers.append(
            f"The study shows documents, but {bare:,} of the items have none. Import a document "
            "column, or hide the document (show_document)."
        )
    rated = {name for _, arm in materials.uneven_cells or () for name in arm}
    if rated and (unrated := [name for name in design.conditions if name not in rated]):
        blockers.append(
            f"No trial would show {', '.join(unrated)}. Add stimuli or pairs that have it, or "
            "compare only the others (conditions)."
        )
    return blockers + _label_blockers(design, materials) + _size_blockers(study, materials)


def _label_blockers(design: Design, materials: Materials) -> list[str]:
    preset, items, labels, blockers = design.preset, materials.real, materials.labels, []
    if preset.needs_labels and not all(stimulus.label for stimulus in materials.stimuli):
        return ["This task needs the model's label on every row. Import a label column."]
    if preset.shows_label and "{label}" in design.words["question"] and _hides_label(design):
        blockers.append("The question names the label, so every trial must show the column label.")
    if preset.needs_true_labels and not all(item.true_label for item in items):
        blockers.append("This task needs every item's true label. Import a true_label column.")
    elif preset.needs_true_labels and {item.true_label for item in items}.isdisjoint(
        stimulus.label for stimulus in materials.stimuli
    ):
        blockers.append("No predicted label is ever a true one. Spell both columns the same way.")
    if preset.field and preset.kind is LabelChoice and not 2 <= len(labels) <= MAX_OPTIONS:
        blockers.append(f"Raters choose among 2 to {MAX_OPTIONS} labels; these have {len(labels)}.")
    if design.checks and not design.show and len(labels) < 2:
        blockers.append("Attention checks need explanations of at least two labels.")
    if design.foil_share and materials.uneven_cells:
        blockers.append("False topics need every item under every condition (skip_incomplete).")
    elif design.foil_share and not all(false_labels(*row, labels) for row in items.items()):
        blockers.append("Some items have no false topic left to show. Set foil_share to 0.")
    return blockers


def _hides_label(design: Design) -> bool:
    return not all(
        design.shows("label", phase=number, condition=name)
        for number, screen in enumerate(design.screens)
        if design.preset.field in screen.questions
        for name in design.conditions
    )


def _size_blockers(study: Study, materials: Materials) -> list[str]:
    design, items = study.design, len(materials.real)
    units = len(materials.pages) or items
    if design.waves > max(1, units // 2) and not design.answer_budget:
        what = f"{units} {'pages' if materials.pages else 'items'}"
        return [f"{what} cannot fill {design.waves} waves. Use at most {units // 2 or 1}."]
    drawn = [phase.trials for phase in design.phases if phase.items == OTHERS]
    drawn += [0 if Trial.Role.PRACTICE in materials.by_role else design.practice]
    if max(drawn) and materials.uneven_cells:
        return [
            "Where items lack conditions or pairs, practice and examples must be rows of the "
            "stimuli. Add rows with that role."
        ]
    longest = math.ceil(items / math.ceil(items / design.block_size))
    if design.answer_budget:
        longest = max(math.ceil(wave.answers / wave.blocks) for wave in study.planned_portions)
    if longest + max(drawn) > items:
        return [
            f"Practice uses items that a person does not meet later, but {longest} trials and "
            f"{max(drawn)} for practice are more than the {items} items. "
            "Give each person fewer trials (block_size)."
        ]
    return []


def launch_warnings(study: Study, materials: Materials | None = None) -> list[str]:
    design, materials = study.design, materials or load_materials(study)
    warnings = unpaid_promises(study) + _lookalike_conditions(study, materials)
    if materials.missing and design.skip_incomplete:
        warnings.append(f"{_missing_cells(materials)} These items are left out.")
    elif materials.missing and design.show:
        warnings.append(f"{_missing_cells(materials)} The items' other conditions are rated.")
    if design.preset.needs_true_labels and all(
        stimulus.label == stimulus.item.true_label for stimulus in materials.stimuli
    ):
        warnings.append(
            "The advice is right on every item, so over-reliance cannot be measured. "
            "Use explanations that include some of the model's mistakes."
        )
    if design.stops_early:
        items, raters = len(materials.by_wave(design)[0].real), study.planned_portions[0].blocks
        if min(items, raters) < _FEW_IN_A_WAVE:
            warnings.append(
                f"The first wave has {items} items and {raters} raters. With fewer than "
                f"{_FEW_IN_A_WAVE} of either, its test is rough. Consider fewer waves."
            )
    is_table = study.explanations.is_table
    warnings += (_doubtful_cells if is_table else _doubtful_forms)(study, materials)
    recruiting = recruiting_of(study)
    if design.bonus and design.preset.takes_foils and not design.foil_share:
        warnings.append(
            "Without false topics, the bonus pays in full for always answering Yes. "
            "Set foil_share to 0.5."
        )
    if design.keep_out and not (recruiting.paid or recruiting.invitations or recruiting.require_id):
        warnings.append(
            "Only people who come with an id can be kept out. Require an id, or use invitations."
        )
    is_english = design.language.lower().partition("-")[0] == "en"
    if design.signs and not is_english and "signs_recorded" not in design.wording:
        warnings.append(
            "The consent page says in English which signs are recorded. Translate the wording "
            "signs_recorded, or turn signs off."
        )
    if study.explanations.training:
        warnings += study.explanations.training.collapse_warnings
    return warnings


def _missing_cells(materials: Materials) -> str:
    cells = [f"{key} × {name}" for key, names in materials.missing.items() for name in names]
    more = f", and {len(cells) - _LISTED:,} more" if len(cells) > _LISTED else ""
    return f"These item × condition cells are missing: {', '.join(cells[:_LISTED])}{more}."


def _doubtful_cells(study: Study, materials: Materials) -> list[str]:
    warnings, rows = [], [stimulus.cells for stimulus in materials.stimuli]
    parts = dict.fromkeys(part for screen in study.design.screens for part in screen.parts)
    formats = media_columns(study.explanations)
    for part in parts if rows else ():
        cells = [row[part.column] for row in rows]
        if part.alt in formats:
            warnings.append(
                f"The column {part.alt} holds the names of files, and gives them to raters as the "
                f"alt text of {part.column}. Name a column of descriptions."
            )
        if (format := formats.get(part.column, part.format)) != part.format:
            warnings.append(
                f"The column {part.column} holds the names of files, and shows them to raters. "
                f"Give it the format {format}."
            )
        if part.format == "text" and any(cell.startswith(('["', '[["')) for cell in cells):
            warnings.append(
                f"The column {part.column} holds lists, and shows them as they are written. Give "
                "it the format keywords or highlights."
            )
    shown = {column for part in parts for column in (part.column, part.of)}
    warnings += [
        f"Raters do not see the column {column}. If they need it, add it to what a trial shows."
        for column in _CONTEXT_COLUMNS
        if column in study.explanations.columns and column not in shown
    ]
    if study.design.show and (empty := sum(not row[study.design.show[-1].column] for row in rows)):
        warnings.append(f"Stimuli whose {study.design.show[-1].column} is empty: {empty:,}.")
    return warnings


def _doubtful_forms(study: Study, materials: Materials) -> list[str]:
    warnings = []
    if ignored := study.explanations.recipe.get("ignored"):
        warnings.append(
            f"The import did not use these columns: {', '.join(ignored)}. The optional ones are "
            "document, true_label and probability."
        )
    for name in study.design.conditions:
        contents = [row[name].content for row in materials.real.values() if name in row]
        if len(forms := {form for content in contents for form in content}) > 1:
            warnings.append(f"{name} mixes {' and '.join(sorted(forms))}. Check that you meant it.")
        if contents and not study.design.show_document and not any(map(stimulus_text, contents)):
            warnings.append(
                f"{name} has no explanation and the document is hidden, so its raters can only "
                "guess. Show the document (show_document)."
            )
    return warnings


def _lookalike_conditions(study: Study, materials: Materials) -> list[str]:
    shown = list({part.column for screen in study.design.screens for part in screen.parts})
    pairs: Counter[tuple[str, str]] = Counter()
    items = 0
    for row in materials.real.values():
        alike: dict[str, list[str]] = {}
        for stimulus in sorted(row.values(), key=lambda each: each.condition_id):
            look = _look(stimulus, shown, study.design.hide.get(stimulus.condition.name, []))
            alike.setdefault(look, []).append(stimulus.condition.title)
        items += len(alike) < len(row)
        pairs.update(pair for titles in alike.values() for pair in combinations(titles, 2))
    if not items:
        return []
    total, [((first, second), same)] = len(materials.real), pairs.most_common(1)
    return [
        f"{items:,} of the {total:,} items ({items / total:.0%}) look the same under two "
        f"conditions, so raters cannot tell those apart there. {first} and {second} show the same "
        f"text for {same / total:.0%} of the items."
        + " Consider leaving one of them out."
        * (same > MOSTLY * total)
    ]


def _look(stimulus: Stimulus, shown: list[str], hidden: list[str]) -> str:
    """Keywords that differ only in their order look the same."""
    cells = stimulus.cells
    if keywords := stimulus.content.get("keywords"):
        cells["explanation"] = sorted(keywords)
    return repr([None if column in hidden else cells[column] for column in shown])
