"""One study with every format and every kind of question, for tests that must cover them all."""

import json

from evaluation.design.formats import FORMATS
from evaluation.design.questions import KINDS
from tests.support.media import with_media, write_files
from tests.support.samples import stimulus_rows, table_study

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"
CELLS = {
    "text": "Two  spaces\n  and an indent. {}",
    "markdown": "# Title\n\n*Soft* {} [link](https://example.org) ![x](https://example.org/x.png)"
    "\n\n| a | b |\n|--:|---|\n| 1 | 2 |\n\n```\nif a:\n    b()\n```",
    "code": "    if a < b:\n\treturn  '{}'",
    "keywords": "oven; flour; {}",
    "highlights": json.dumps([["Question", 0.9]]),
}
SHOWN = [*reversed(CELLS), "image", "audio"]
QUESTIONS = {
    "rating": {"labels": ["Poor", "Fair", "Good"], "cannot_say": True},
    "choice": {"options": ["Keep", "Drop", MARKUP]},
    "multiple": {"options": ["Grammar", "Facts", MARKUP]},
    "slider": {"low": "Nonsense", "high": "Perfect"},
    "number": {"min": 0, "max": 9, "step": 1},
    "text": {},
    "side": {},
    "spans": {"of": "text", "categories": ["Minor", MARKUP], "weights": [1, 5], "missing": True},
    "ranking": {},
    "scores": {"scale": "slider", "reference": 50},
    "best_worst": {},
}
ANSWERS = {
    "q_rating": "3",
    "q_choice": "Drop",
    "q_multiple": ["Facts", "Grammar"],
    "q_slider": "70",
    "q_number": "4",
    "q_text": "Two words",
    "q_spans.1": "spaces",
    **{f"q_ranking.{letter}": rank for letter, rank in zip("ABC", "312", strict=True)},
    **{f"q_scores.{letter}": score for letter, score in zip("ABC", "159", strict=True)},
    "q_best_worst.best": "B",
    "q_best_worst.worst": "A",
}
_ONLY_FOR = {"side": "preference", "spans": "rating"}
_ONLY_FOR |= {kind: "ranking" for kind in KINDS if KINDS[kind].per_output}


def kinds_for(task):
    return [kind for kind in QUESTIONS if _ONLY_FOR.get(kind, task) == task]


def study_of_everything(folder, task="preference", **design):
    """With one practice trial and one check. A new format or kind must be added above."""
    assert (set(SHOWN), QUESTIONS.keys()) == (FORMATS.keys(), KINDS.keys())
    conditions = ["secret-old", "secret-new", *["secret-third"] * (task == "ranking")]
    rows = [
        row
        | {name: cell.replace("{}", f"{row['output']} {MARKUP}") for name, cell in CELLS.items()}
        for row in stimulus_rows(4, conditions)
    ]
    rows, files = with_media(rows)
    write_files(folder, files)
    for row in rows[2 * len(conditions) :]:
        role = "check" if row["item"] == "case-3" else "practice"
        row |= {"role": role, "accepted_rating": "2 to 3", "feedback": f"**Because.** {MARKUP}"}
    settings = {
        "task": task,
        "name": "secret",
        "show": [
            {"column": name, "format": name, "of": "input" * (name == "highlights")}
            | {"alt": "keywords" * (name == "image")}
            for name in SHOWN
        ],
        "questions": [
            {"name": kind, "kind": kind, "text": f"Your {kind}? {MARKUP}", **more}
            for kind, more in QUESTIONS.items()
            if kind in kinds_for(task)
        ],
    }
    return table_study(folder, rows, **settings | design)


# A joined emoji, Hebrew, a letter outside the basic plane and a combining accent.
MIXED_SCRIPTS = "The 👩‍👩‍👧 a dog שלום 𠮷野 \ncafe\u0301 the other the"


def error_span_study(folder, items=3, extra=(), text=MIXED_SCRIPTS, **design):
    """The questions of WMT's error span annotation."""
    spans = {"name": "errors", "kind": "spans", "text": "Mark the errors in the translation."}
    spans |= {"categories": ["Minor", "Major"], "weights": [1, 5], "missing": True}
    score = {"name": "score", "kind": "slider", "text": "How good is the translation?"}
    rows = [*(row | {"output": text} for row in stimulus_rows(items)), *extra]
    return table_study(folder, rows, **{"questions": [spans, score]} | design)
