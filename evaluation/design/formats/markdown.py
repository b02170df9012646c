from markdown_it import MarkdownIt
from markupsafe import Markup

from evaluation.design.formats.base import Format

# A link would lead raters away and an image would load from elsewhere, so both stay as typed.
_PARSER = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
_HEADINGS = {f"h{level}": f"h{min(level + 1, 6)}" for level in range(1, 7)}


class Markdown(Format):
    def render(self, value: str) -> Markup:
        tokens = _PARSER.parse(value)
        for token in tokens:
            token.tag = _HEADINGS.get(token.tag, token.tag)  # The page has its own h1.
            token.attrs.pop("style", None)  # The page's policy refuses inline styles.
        html = _PARSER.renderer.render(tokens, _PARSER.options, {})
        return Markup('<div class="markdown">{}</div>').format(Markup(html))
