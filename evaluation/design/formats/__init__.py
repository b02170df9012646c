"""How a part shows its column. A new format is one module and one entry here."""

from evaluation.design.formats.audio import Audio
from evaluation.design.formats.base import Format
from evaluation.design.formats.code import Code
from evaluation.design.formats.highlights import Highlights
from evaluation.design.formats.image import Image
from evaluation.design.formats.keywords import Keywords
from evaluation.design.formats.markdown import Markdown
from evaluation.design.formats.media import MediaFormat
from evaluation.design.formats.text import PlainText

FORMATS: dict[str, Format] = {
    "text": PlainText(),
    "markdown": Markdown(),
    "code": Code(),
    "keywords": Keywords(),
    "highlights": Highlights(),
    "image": Image(),
    "audio": Audio(),
}
MEDIA_FORMATS = {name: each for name, each in FORMATS.items() if isinstance(each, MediaFormat)}
