from markupsafe import Markup

from evaluation.design.formats.base import Format


class Code(Format):
    def render(self, value: str) -> Markup:
        return Markup('<pre dir="ltr"><code>{}</code></pre>').format(value)
