from markupsafe import Markup

from evaluation.design.formats.media import MediaFormat, ShownFile

_IMAGE = Markup(
    '<img src="{0.address}" alt="{0.description}" width="{0.width}" height="{0.height}">'
)


class Image(MediaFormat):
    uses = ("alt",)
    suffixes: tuple[str, ...] = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif")
    # These are known only so that they can be refused by name.
    suffixes += (".svg", ".bmp", ".tif", ".tiff", ".avif", ".heic")
    accepted = "a PNG, JPEG, WebP or GIF image"

    def render(self, value: ShownFile) -> Markup:
        return _IMAGE.format(value)
