"""One study with every format and every kind of question, for tests that must cover them all."""

import json

from evaluation.design.formats import FORMATS
from evaluation.design.questions import KINDS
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
QUESTIONS = {
    "rating": {"labels": ["Poor", "Fair", "Good"], "cannot_say": True},
    "choice": {"options": ["Keep", "Drop", MARKUP]},
    "multiple": {"options": ["Grammar", "Facts", MARKUP]},
    "slider": {"low": "Nonsense", "high": "Perfect"},
    "number": {"min": 0, "max": 9, "step": 1},
    "text": {},
    "side": {},
}
ANSWERS = {
    "q_rating": "3",
    "q_choice": "Drop",
    "q_multiple": ["Facts", "Grammar"],
    "q_slider": "70",
    "q_number": "4",
    "q_text": "Two words",
}


def study_of_everything(folder, task="preference", **design):
    """With one practice trial and one check. A new format or kind must be added above."""
    assert (CELLS.keys(), QUESTIONS.keys()) == (FORMATS.keys(), KINDS.keys())
    rows = [
        row
        | {name: cell.replace("{}", f"{row['output']} {MARKUP}") for name, cell in CELLS.items()}
        for row in stimulus_rows(items=4)
    ]
    for row in rows[4:]:
        role = "check" if row["item"] == "case-3" else "practice"
        row |= {"role": role, "accepted_rating": "2 to 3", "feedback": f"**Because.** {MARKUP}"}
    settings = {
        "task": task,
        "name": "secret",
        "show": [
            {"column": name, "format": name, "of": "input" * (name == "highlights")}
            for name in reversed(CELLS)
        ],
        "questions": [
            {"name": kind, "kind": kind, "text": f"Your {kind}? {MARKUP}", **more}
            for kind, more in QUESTIONS.items()
            if task == "preference" or not KINDS[kind].compares
        ],
    }
    return table_study(folder, rows, **settings | design)
