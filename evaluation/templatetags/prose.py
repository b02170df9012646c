from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()

# Raw HTML stays text, script links are refused, and an image could load from a third party.
_MARKDOWN = MarkdownIt("js-default").disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(_MARKDOWN.render(text))
