from markupsafe import Markup, escape

from evaluation.design.formats.base import Format


class PlainText(Format):
    def render(self, value: str) -> Markup:
        return escape(value)
