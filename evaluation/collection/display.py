"""What a trial puts on the page. Whatever the design hides is dropped here, not in a template."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from string import ascii_uppercase
from typing import Any

from markupsafe import Markup, escape

from evaluation.collection.media import PlacedFile, SittingMedia
from evaluation.design.formats import FORMATS, MEDIA_FORMATS
from evaluation.design.formats.highlights import strongest
from evaluation.design.markup import stimulus_attributes
from evaluation.design.screens import Part
from evaluation.design.study import Design
from evaluation.studies.paging import PAGE_SIZE
from evaluation.studies.planning import PlannedTrial

# Style sheets, and simulated raters who read the page, find these columns by their markup.
_ANCHORS = {
    "document": Markup(' id="document"'),
    "label": Markup(' id="label"'),
    "explanation": Markup(' class="explanation"'),
}
# With %, since Markup's `format` is several times slower, and each arrival fills many of these.
_PANEL = Markup('<div class="%s"><dt>%s</dt>%s</div>')
_VALUE = Markup("%s<dd%s %s>%s</dd>")


@dataclass(frozen=True)
class Content:
    """One cell of a stimulus, ready to show."""

    html: Markup
    text: str
    legend: str = ""
    # The column whose whole text this one repeats, with marks.
    covers: str = ""
    # Of an image or a recording. It has no `html` until it has a place on the page.
    path: str = ""


@dataclass(frozen=True)
class ShownTrial:
    """It names no condition, so nothing that is made from it can."""

    id: int
    role: str
    phase: int
    panels: tuple[Markup, ...]
    # The heading of each stimulus, where there are several.
    sides: tuple[str, ...]
    label: str
    introduction: str
    question: str
    legends: tuple[str, ...]
    # By field, the answers that are right. For feedback and checks.
    accepted: Mapping[str, str]
    feedback: str
    # By field, the text in which that question is answered.
    marked: Mapping[str, str]
    files: tuple[PlacedFile, ...]
    item_id: int | None
    # By field, the answer that the trial starts with.
    initial: Mapping[str, str]
    page_size: int


def shown_trial(
    trial_id: int, trial: PlannedTrial, design: Design, media: SittingMedia
) -> ShownTrial:
    parts, rows = design.screens[trial.phase].parts, _rows(trial)
    looks_like = trial.details.get("like") or trial.conditions or [""] * len(rows)
    hidden = [design.hide.get(name, ()) for name in looks_like]
    withheld = set(design.all_phases[trial.phase].hide)
    if not (design.show_document or any("document" in (part.column, part.of) for part in parts)):
        withheld.add("document")
    contents = {
        part: [
            None if part.column in own else content_of(part, row, withheld={*withheld, *own})
            for row, own in zip(rows, hidden, strict=True)
        ]
        for part in parts
    }
    contents = {
        part: sides
        for part, sides in contents.items()
        if any(sides) and not _is_covered(part, contents)
    }
    by_column = {part.column: sides[0] for part, sides in contents.items() if _same(sides)}
    explained = any(
        c and c.text for p, s in contents.items() if p.column == "explanation" for c in s
    )
    words = design.words if explained else design.unexplained_words
    label_is_hidden = design.preset.shows_label and not any(p.column == "label" for p in contents)
    sides = _side_headings(len(rows), words)
    accepted = {design.preset.field: trial.expected} if trial.expected else {}
    marking = {
        question.marked_column: field
        for field, question in design.screens[trial.phase].questions.items()
        if question.marked_column in by_column
    }
    compared = _compared(trial, contents)
    apart = _apart(contents, compared) if sides else []
    files = _place_files(trial, contents, apart, sides, media)
    panels = _panels(contents, compared, apart, sides, design, marking)
    if (page_size := trial.details.get(PAGE_SIZE, 1)) > 1:
        panels = [_without_ids(panel) for panel in panels]
    return ShownTrial(
        id=trial_id,
        role=trial.role,
        phase=trial.phase,
        panels=tuple(map(_shared, panels)),
        sides=sides,
        label=trial.label if "label" in by_column else "",
        # The usual introduction speaks of the label.
        introduction="" if label_is_hidden and not design.show else words["introduction"],
        question=words["question"],
        legends=tuple(
            {words[c.legend]: 0 for s in contents.values() for c in s if c and c.legend}.keys()
        ),
        accepted=accepted | trial.details.get("accepted", {}),
        feedback=rows[0].get("feedback", ""),
        marked={
            field: shown.text for column, field in marking.items() if (shown := by_column[column])
        },
        files=files,
        item_id=trial.item.pk if trial.item else None,
        initial={
            field: rows[0][column]
            for field, question in design.screens[trial.phase].questions.items()
            if (column := question.initial_column) and column not in (*withheld, *hidden[0])
        },
        page_size=page_size,
    )


def content_of(part: Part, row: Mapping[str, Any], *, withheld: Collection[str] = ()) -> Content:
    """Highlights of a `withheld` column are listed without the text that they mark."""
    cell, covers = row[part.column], part.of
    if isinstance(cell, dict):  # An explanation knows its own format.
        [(name, value)] = cell.items()
        covers = "document" if name == "highlights" else ""
    elif cell and part.format in MEDIA_FORMATS:
        alt = row[part.alt].strip() if part.alt else ""
        return Content(Markup(), alt or part.heading, path=FORMATS[part.format].read(cell, ""))
    elif cell:
        name, value = part.format, FORMATS[part.format].read(cell, row[covers] if covers else "")
    else:
        return Content(Markup(), "")
    if name == "highlights" and covers in withheld:
        value = strongest(value)
    html, text = FORMATS[name].render(value), FORMATS[name].plain(value)
    return Content(html, text, FORMATS[name].legend if html != escape(text) else "", covers)


def _rows(trial: PlannedTrial) -> list[dict[str, Any]]:
    if trial.content:
        shared = {"document": trial.content["document"], "label": trial.label}
        return [shared | {"explanation": each} for each in trial.content["explanations"]]
    rows = [stimulus.cells for stimulus in trial.stimuli]
    return [rows[0] | {"label": trial.label}] if len(rows) == 1 else rows


def _is_covered(part: Part, contents: Mapping[Part, list[Content | None]]) -> bool:
    return any(
        all(each and each.covers == part.column for each in sides) for sides in contents.values()
    )


def _same(sides: list[Content | None]) -> bool:
    return len(set(sides)) == 1


def _compared(trial: PlannedTrial, contents: Mapping[Part, Any]) -> Part | None:
    """The part that is being judged: the last one that belongs to a stimulus, not to its item."""
    own = {column for stimulus in trial.stimuli for column in stimulus.own_columns}
    own = {"explanation"} if trial.content else own
    return next((part for part in reversed(list(contents)) if part.column in own), None)


def _side_headings(count: int, words: Mapping[str, str]) -> tuple[str, ...]:
    if count == 1:
        return ()
    return (words["first"], words["second"]) if count == 2 else tuple(ascii_uppercase[:count])


def _apart(contents: Mapping[Part, list[Content | None]], compared: Part | None) -> list[Part]:
    """A part that is the same on every side is shown once, unless it is the one being judged."""
    apart = [part for part, each in contents.items() if part == compared or not _same(each)]
    return apart or list(contents)[-1:]


def _place_files(
    trial: PlannedTrial,
    contents: Mapping[Part, list[Content | None]],
    apart: list[Part],
    sides: tuple[str, ...],
    media: SittingMedia,
) -> tuple[PlacedFile, ...]:
    """Gives each image and recording in `contents` its `html`. Only these get an address."""
    files: list[PlacedFile] = []
    for part, row in contents.items():
        for number, content in enumerate(row if part in apart else row[:1]):
            if content and content.path:
                side = number if part in apart else None
                alt = content.text if side is None else f"{sides[side]}: {content.text}"
                file, html = media.place(
                    trial, part, side, path=content.path, alt=alt, nth=len(files) + 1
                )
                files.append(file)
                row[number] = replace(content, html=html)
    return tuple(files)


def _tiles(shown: Mapping[Part, Content | None], apart: list[Part]) -> dict[Part, str]:
    """Images that follow each other share rows. This is the style of each of them."""
    filled = [part for part, first in shown.items() if part in apart or (first and first.html)]
    styles: dict[Part, str] = {}
    for is_image, group in groupby(filled, lambda p: p.format == "image" and p not in apart):
        if is_image and (count := len(run := list(group))) > 1:
            across = count if count <= 4 else 3 if count in (5, 6, 9) else 4
            styles |= dict.fromkeys(run, f"tile by-{across}")
    return styles


def _panels(
    contents: Mapping[Part, list[Content | None]],
    compared: Part | None,
    apart: list[Part],
    sides: tuple[str, ...],
    design: Design,
    marking: Mapping[str, str],
) -> list[Markup]:
    tiles = _tiles({part: each[0] for part, each in contents.items()}, apart)
    empty, panels = design.words["no_explanation"], []
    for part, (first, *_) in contents.items():
        if part not in apart:
            if first and (first.html or (part == compared and design.show)):
                # A script finds the text that a question marks by this class.
                field = marking.get(part.column)
                style = f"wide marked-{field}" if field else tiles.get(part, "wide")
                panels.append(_PANEL % (style, part.heading, _value(part, first, empty)))
        elif part == apart[-1]:
            for number, heading in enumerate(sides):
                values = [
                    _value(each, content, empty, beside=True, captioned=len(apart) > 1)
                    for each in apart
                    if (content := contents[each][number])
                ]
                values = values or [Markup("<dd>{}</dd>").format(empty)]
                panels.append(_PANEL % ("side", heading, Markup().join(values)))
    return panels


def _value(
    part: Part, content: Content, empty: str, *, beside: bool = False, captioned: bool = False
) -> Markup:
    anchor = "" if beside and part.column != "explanation" else _ANCHORS.get(part.column, "")
    caption = Markup('<dd class="caption">{}</dd>').format(part.heading) if captioned else Markup()
    html = content.html or Markup('<span class="muted">{}</span>').format(empty)
    return _VALUE % (caption, anchor, stimulus_attributes(content.text), html)


def _without_ids(panel: Markup) -> Markup:
    """An id must not repeat on a page, so there it becomes a class."""
    return panel.replace(Markup("<dd id="), Markup("<dd class="))


@lru_cache(maxsize=4000)
def _shared(panel: Markup) -> Markup:
    """Sittings stay in memory, so those that show the same thing hold one copy of it."""
    return panel
