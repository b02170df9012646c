import re

from markupsafe import Markup, escape

from analysis.errors import InputError
from analysis.stimuli import explanation_content
from evaluation.design.formats.base import Format


class Keywords(Format):
    def read(self, cell: str, source: str) -> list[str]:
        content = explanation_content(cell, source)
        if "highlights" in content:
            raise InputError('these keywords have weights. Show them with format = "highlights".')
        if "keywords" in content:
            return list(content["keywords"])
        return [term for each in re.split(r"[,;|\n]", cell) if (term := each.strip())]

    def render(self, value: list[str]) -> Markup:
        return escape(self.plain(value))

    def plain(self, value: list[str]) -> str:
        return ", ".join(value)
