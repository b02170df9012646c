"""The one exception that the interface raises, with its advice put in Python's terms."""

import re

# The services' messages are written for the commands and the study file.
_IN_PYTHON = {
    r"“Look now” \(--look-now\)": "look_now=True",
    r"\(--([a-z-]+)\)": lambda flag: f"({flag[1].replace('-', '_')}=…)",
    r'\[\[(\w+)\]\] (\w+) = (".*?")': r'\1=[{"\2": \3}]',
    r"start each one with a line that has two brackets, as in \[\[.*?\]\]": "give a list of dicts",
    r"write it as settings under a line that says \[\[.*?\]\]": "give each one as a dict",
    r"write it as settings under a line that says \[.*?\]": "give it as a dict",
    r"must be a table, under a line that says \[.*?\]": "must be a dict",
    r"(\w+) is wording, so .*": r'\1 is wording, so give it as wording={"\1": …}.',
    r"move it above the first \[table\]": "give it to create_study itself",
    r"no column 'condition'.*": r"\g<0> If each condition has a column, melt the frame first.",
    r"Its rehearsal is study (\d+)": r"Its rehearsal is studyplatform.open_study(\1)",
}


class Error(Exception):
    """A request that cannot be met. The message names the cause and what to do next."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through code that is not the user's."""
        return [f"\x1b[31mstudyplatform.Error\x1b[0m: {self}"]


def in_python_terms(refusal: Exception) -> Error:
    message = str(refusal)
    for pattern, replacement in _IN_PYTHON.items():
        message = re.sub(pattern, replacement, message)  # type: ignore[call-overload]
    return Error(message)
