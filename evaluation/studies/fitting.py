"""Fitting a design to its stimuli: defaults that the stimuli imply, and what they cannot serve."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from analysis._wording import listed
from analysis.errors import InputError
from analysis.stimuli import HIDDEN_COLUMNS, REAL, column_key
from evaluation.design.factors import Factor, check_crossing
from evaluation.design.formats import FORMATS
from evaluation.design.parsing import parse_design
from evaluation.design.presets import DEFAULT_TASK, DEFAULT_TASK_FOR_TABLES, TASKS
from evaluation.design.presets.base import Arm
from evaluation.design.questions.base import Posted, Prompt, Unanswered
from evaluation.design.screens import OTHERS, Screen, marked_text
from evaluation.design.settings import hint
from evaluation.design.study import MOST_EXTRAS, Design
from evaluation.errors import Refused
from evaluation.models import Condition, ExplanationSet, Item, Stimulus, Trial
from evaluation.stimuli.media.store import media_columns
from evaluation.studies.accepted import accepted_answers, accepted_cells, accepted_columns
from evaluation.studies.materials import Materials
from evaluation.studies.shown_media import check_media

Role = Trial.Role
_USUAL_COLUMNS = ("input", "document", "output", "explanation")


def fitted_design(settings: dict[str, Any], stimuli: ExplanationSet) -> Design:
    """With whatever the settings leave out filled in, and conditions spelled as the set does."""
    roles = Counter(stimuli.items.exclude(role=REAL).values_list("role", flat=True))
    given = {name: value for name, value in settings.items() if value is not None}
    design = parse_design(usual_settings(stimuli, given, roles) | given)
    if len(known := list(stimuli.compared_conditions)) < 2:
        raise Refused(
            "A study compares at least two conditions, and this table has only one. Add the rows "
            "of another, such as a baseline."
        )
    chosen = [_named(known, each).name for each in design.conditions]
    names = [each.name for each in known if each.name in chosen or not chosen]
    if len(names) < 2:
        raise Refused("Choose at least two conditions to compare.")
    baseline = _named(known, design.baseline or (chosen or names)[0])
    if baseline.name not in names:
        raise Refused(f"The baseline, {baseline}, must be one of the chosen conditions.")
    fitted = {
        "conditions": names,
        "baseline": baseline.name,
        "hide": {_named(known, name).name: each for name, each in design.hide.items()},
        "condition_instructions": {
            _named(known, name).name: text for name, text in design.condition_instructions.items()
        },
        "factors": _fitted_factors(design, stimuli, names),
        "phases": [
            phase.model_dump() | {"trials": phase.trials or roles[phase.items]}
            for phase in design.phases
        ],
    }
    return parse_design(design.model_dump() | fitted)


def _fitted_factors(design: Design, stimuli: ExplanationSet, names: list[str]) -> list[Factor]:
    known, factors = list(stimuli.compared_conditions), []
    for factor in design.factors:
        if stimuli.is_table and factor.name in stimuli.columns:
            levels = _levels_in_column(stimuli, factor.name)
        elif factor.levels:
            levels = {k: [_named(known, n).name for n in own] for k, own in factor.levels.items()}
        else:
            raise Refused(f"The factor {factor.name} needs a column of that name, or its levels.")
        chosen = {level: [name for name in names if name in own] for level, own in levels.items()}
        factors.append(factor.model_copy(update={"levels": {k: v for k, v in chosen.items() if v}}))
    try:
        check_crossing(factors, names)
    except ValueError as error:
        raise Refused(f"{error}.") from None
    return factors


def _levels_in_column(stimuli: ExplanationSet, column: str) -> dict[str, list[str]]:
    rows = Stimulus.objects.filter(item__explanations=stimuli, item__role=REAL)
    cells = dict.fromkeys(
        (each.cells[column].strip(), each.condition.name)
        for each in rows.select_related("item", "condition")
    )
    return {level: [name for at, name in cells if at == level] for level, _ in cells if level}


def usual_settings(
    stimuli: ExplanationSet, given: dict[str, Any], roles: Counter[str]
) -> dict[str, Any]:
    usual_task = DEFAULT_TASK_FOR_TABLES if stimuli.is_table else DEFAULT_TASK
    usual: dict[str, Any] = {"task": usual_task}
    usual["practice"] = min(roles[Role.PRACTICE], MOST_EXTRAS)
    usual["checks"] = min(roles[Role.CHECK], MOST_EXTRAS)
    if not (preset := TASKS.get(str(given.get("task", usual_task)).strip().lower())):
        return usual
    if not preset.field and not given.get("phases"):
        usual["questions"] = [dict(preset.usual_question)]
    if not given.get("show") and (stimuli.is_table or preset.needs_own_screen):
        given.pop("show", None)
        with_label = (preset.shows_label and preset.needs_labels) or not stimuli.is_table
        formats = {column: {"format": name} for column, name in media_columns(stimuli).items()}
        usual["show"] = [
            {"column": each, **formats.get(each, {})}
            for each in _usual_columns(stimuli, with_label)
        ]
    return usual


def _usual_columns(stimuli: ExplanationSet, with_label: bool) -> list[str]:
    """Never a column that was not meant to be shown, which might name the system."""
    columns = [c for c in stimuli.columns if c.partition("_")[0] not in HIDDEN_COLUMNS]
    for column in stimuli.recipe.get("unclear", {}).keys() & set(_USUAL_COLUMNS):
        raise Refused(stimuli.recipe["unclear"][column])
    others = [column for column in columns if column not in ("label", "true_label")]
    usual = [column for column in _USUAL_COLUMNS if column in columns]
    if len(others) != 1 and not {"output", "explanation", "document"} & set(usual):
        raise Refused(
            f"The stimuli have no column called output, so say which of {listed(others, limit=20)} "
            f'raters see, as in: [[show]] column = "{(others or ["output"])[-1]}".'
        )
    return (usual or others) + ["label"] * (with_label and "label" in columns)


def _named(conditions: list[Condition], name: str) -> Condition:
    # A study file's keys are read in lower case, with _ for -.
    for spelled in (str.casefold, column_key):
        for condition in conditions:
            if spelled(condition.name) == spelled(name):
                return condition
    known = ", ".join(condition.name for condition in conditions)
    raise Refused(f"There is no condition {name!r}. Choose from {known}.")


def check_fit(design: Design, stimuli: ExplanationSet, materials: Materials) -> None:
    """Refuses with the first thing that is wrong."""
    _check_columns(design, stimuli)
    _check_roles(design, materials)
    _check_pages(design, materials)
    _check_size(design, materials)
    if materials.uneven_cells and not design.between and any(f.between for f in design.factors):
        raise Refused(
            "Factors within and between raters need every item under every condition. Complete "
            "the table, or leave the other items out (skip_incomplete)."
        )
    parts = {part for screen in design.screens for part in screen.parts if part.format != "text"}
    for item, row in materials.everything.items():
        for stimulus in row.values() if parts else ():
            _check_cells(stimulus, parts)
        if item.role != REAL or accepted_cells(item):
            _check_own_trial(design, item, row, materials.labels)
    _check_initial(design, materials)
    check_media(design, stimuli, materials)


def _check_size(design: Design, materials: Materials) -> None:
    if (design.sample_items or 0) > (items := len(materials.real)):
        raise Refused(f"sample_items is {design.sample_items:,}, but only {items:,} can be used.")
    if design.answer_budget and materials.uneven_cells:
        raise Refused(
            "answer_budget chooses among all pairs on all items. Give no list of pairs, and leave "
            "out any items that lack a condition (skip_incomplete)."
        )


def _check_columns(design: Design, stimuli: ExplanationSet) -> None:
    parts = [*design.show, *(part for phase in design.phases for part in phase.show)]
    hidden = [*design.hide.values(), *(phase.hide for phase in design.phases)]
    named = [column for part in parts for column in (part.column, part.of, part.alt) if column]
    named += [phase.page_column for phase in design.phases if phase.page_column]
    asked = [question for screen in design.screens for question in screen.questions.values()]
    named += [question.initial_column for question in asked if question.initial_column]
    for column in [*named, *(column for each in hidden for column in each)]:
        if unclear := stimuli.recipe.get("unclear", {}).get(column):
            raise Refused(unclear)
        if column not in stimuli.columns:
            advice = hint(stimuli.columns, column) or f" They have {listed(stimuli.columns, 20)}."
            raise Refused(f"The stimuli have no column {column!r}.{advice}")


def _check_roles(design: Design, materials: Materials) -> None:
    wanted = [(phase.items, phase.trials) for phase in design.phases if phase.items]
    for role in materials.by_role.keys() - {Role.PRACTICE, Role.CHECK, *dict(wanted)}:
        raise Refused(
            f"Item {next(iter(materials.by_role[role]))} has the role {role!r}. A role is empty "
            "for a real trial, or practice, check, or the items of a phase."
        )
    wanted += [(Role.PRACTICE, design.practice)] * (Role.PRACTICE in materials.by_role)
    wanted += [(Role.CHECK, design.checks)] * (Role.CHECK in materials.by_role)
    for phase in design.phases:
        rows = materials.real if phase.items == OTHERS else materials.by_role.get(phase.items, {})
        has_answers = design.preset.needs_labels and phase.task_question
        rule = "a pass mark" if phase.pass_mark else "until_right" * phase.until_right
        if rule and not (has_answers or all(map(accepted_cells, rows))):
            raise Refused(f"The phase {phase.name} has {rule}, so its items need accepted.")
    for role, count in wanted:
        if role != OTHERS and not (found := len(materials.by_role.get(role, ()))) >= max(count, 1):
            raise Refused(
                f"The study asks for {count or 'the'} items with the role {role}, and the stimuli "
                f"have {found}. Add rows with that role, or ask for fewer."
            )
    if design.checks and design.show and Role.CHECK not in materials.by_role:
        raise Refused(
            "Attention checks on your own screen are rows of the stimuli. Add rows whose role is "
            "check, with the right answers under accepted."
        )


def _check_pages(design: Design, materials: Materials) -> None:
    for column in {phase.page_column for phase in design.phases} - {""}:
        if not (design.show and all(column in item.columns for item in materials.everything)):
            raise Refused(
                f"per_page names the column {column}, which must be one of your own table, with "
                "the same value on all rows of an item."
            )
    if not materials.pages:
        return
    has_own_rows = Role.PRACTICE in materials.by_role or not design.practice
    is_drawn = not has_own_rows or any(phase.items == OTHERS for phase in design.phases)
    is_mixed = not design.between and any(factor.between for factor in design.factors)
    if is_drawn or is_mixed or design.foil_share:
        raise Refused(
            "With a column in per_page, practice and examples must be rows of the stimuli, and "
            "there can be neither false topics nor factors both within and between raters."
        )
    arms: dict[Item, set[Arm]] = defaultdict(set)
    for item, arm in materials.uneven_cells or ():
        arms[item].add(arm)
    for first, items in materials.pages.items():
        if len(items) > design.block_size:
            raise Refused(
                f"Item {first} is one of {len(items)} that share a page. Raise block_size to at "
                "least that."
            )
        if odd := [item for item in items if arms[item] != arms[first]]:
            raise Refused(
                f"Items {first} and {odd[0]} share a page, so they need the same conditions."
            )


def _check_initial(design: Design, materials: Materials) -> None:
    asked = [each for screen in design.screens for each in screen.questions.items()]
    for field, question in (each for each in asked if each[1].initial_column):
        for stimulus in (each for row in materials.everything.values() for each in row.values()):
            cells, column = stimulus.cells, question.initial_column
            marked = marked_text(question, cells)
            prompt = Prompt(field, question, Markup(), design.words, marked=marked)
            try:
                question.render(replace(prompt, initial=str(cells[column])), Posted())
            except Unanswered as error:
                place = f"Item {stimulus.item} under {stimulus.condition}, column {column}"
                raise Refused(f"{place}: {error}") from None


def _check_cells(stimulus: Stimulus, parts: set[Any]) -> None:
    cells = stimulus.cells
    for part in parts:
        if isinstance(cell := cells[part.column], str) and cell:
            try:
                FORMATS[part.format].read(cell, cells[part.of] if part.of else "")
            except InputError as error:
                place = f"Item {stimulus.item} under {stimulus.condition}, column {part.column}"
                raise Refused(f"{place}: {error}") from None


def _check_own_trial(
    design: Design, item: Item, rows: dict[str, Stimulus], labels: list[str]
) -> None:
    sides = design.sides
    too_few = item.role != REAL and len(rows) < sides
    # Accepted answers may name any of its rows, so one trial must show them all.
    if too_few or (sides > 1 and accepted_cells(item) and len(rows) != sides):
        raise Refused(f"Item {item} ({item.role}) needs {sides} rows, one for each side.")
    screens = [screen for screen in design.screens if screen.questions]
    known = {column for screen in screens for column in accepted_columns(screen)}
    for column in accepted_cells(item).keys() - known:
        raise Refused(f"The column {column} names no question.{hint(known, column)}")
    has_right_answer = all(
        each.label
        and design.preset.right_answer(shown=each.label, predicted=each.label, true=item.true_label)
        for each in rows.values()
    )
    if item.role == Role.CHECK and not (accepted_cells(item) or has_right_answer):
        raise Refused(f"Item {item} is a check, so it needs the right answers under accepted.")
    for screen in screens:
        try:
            _try_accepted(design, item, screen, rows, labels)
        except ValueError as error:
            raise Refused(f"Item {item}, accepted: {error}.") from None


def _try_accepted(
    design: Design, item: Item, screen: Screen, rows: dict[str, Stimulus], labels: list[str]
) -> None:
    listed = list(rows)
    for field, accepted in accepted_answers(item, screen, listed, listed[: design.sides]).items():
        question = screen.questions[field]
        for stimulus in rows.values():
            marked = marked_text(question, stimulus.cells)
            prompt = Prompt(field, question, Markup(), design.words, labels, marked=marked)
            question.accepts(prompt, accepted)
