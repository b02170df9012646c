"""An image without its metadata.

Saving it again with Pillow would change a JPEG's pixels, and its hash with each import. So the
parts that draw the picture are copied as they are, and all others are left behind.
"""

import io
import re
import struct
import zlib
from collections.abc import Callable

from PIL import ExifTags, Image, ImageOps

from evaluation.design.formats import MEDIA_FORMATS
from evaluation.stimuli.media.containers import (
    DAMAGED,
    MALFORMED,
    BadFile,
    CleanFile,
    riff_chunks,
    riff_file,
    taken,
)

MOST_PIXELS = 40_000_000
_TOO_MANY_PIXELS = f"has over {MOST_PIXELS // 10**6} million pixels"
_UPRIGHT, _TURNED, _ON_ITS_SIDE = 1, range(2, 9), range(5, 9)
_PNG_CHUNKS = b"IHDR PLTE tRNS IDAT IEND gAMA cHRM sRGB iCCP cICP sBIT acTL fcTL fdAT".split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
_WEBP_METADATA_FLAGS = 0b1100
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_APP0, _APP1, _APP2, _APP14, _SCAN, _END = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA, 0xD9
_PLAIN_JFIF = b"JFIF\0\1\1\0\0\1\0\1\0\0"
_GIF_IMAGE, _GIF_END = 0x2C, 0x3B
_GIF_TIMING = (b"\x21\xf9", b"\x21\xff\x0bNETSCAPE2.0")


def clean_image(data: bytes) -> CleanFile:
    try:
        with Image.open(io.BytesIO(data), formats=list(_CLEANERS)) as image:
            if image.width * image.height > MOST_PIXELS:
                raise BadFile(_TOO_MANY_PIXELS)
            kind, (width, height) = str(image.format).replace("MPO", "JPEG"), image.size
            image.draft(None, (1, 1))  # A JPEG is then checked at an eighth of its size.
            image.load()
            turn = image.getexif().get(ExifTags.Base.Orientation)
            turn = int(turn) if turn and turn in _TURNED else _UPRIGHT
            if kind == "JPEG":
                content = _jpeg(data, turn)
            elif turn != _UPRIGHT:
                # Browsers disagree on whether to turn the other kinds.
                kind, content = "PNG", _png(_upright_png(image))
            else:
                content = _CLEANERS[kind](data)
    except Image.UnidentifiedImageError:
        raise BadFile(f"is not {MEDIA_FORMATS['image'].accepted}") from None
    except Image.DecompressionBombError:
        raise BadFile(_TOO_MANY_PIXELS) from None
    except (OSError, SyntaxError, EOFError, *MALFORMED):
        raise BadFile(DAMAGED) from None
    size = (height, width) if turn in _ON_ITS_SIDE else (width, height)
    return CleanFile(content, f"image/{kind.lower()}", *size)


def _upright_png(image: Image.Image) -> bytes:
    saved = io.BytesIO()
    ImageOps.exif_transpose(image).save(saved, "PNG")
    return saved.getvalue()


def _png(data: bytes) -> bytes:
    kept, at, name = [data[:8]], 8, b""
    while name != b"IEND":
        size, name = struct.unpack_from(">I4s", data, at)
        body = taken(data, at + 8, size)
        if name == b"iCCP":  # It begins with a name of the author's choice.
            body = b"icc" + body[body.index(0) :]
        if name in _PNG_CHUNKS:
            checksum = zlib.crc32(body, zlib.crc32(name))
            kept += [struct.pack(">I4s", len(body), name), body, struct.pack(">I", checksum)]
        at += size + 12
    return b"".join(kept)


def _jpeg(data: bytes, turn: int = _UPRIGHT) -> bytes:
    kept, at = [], 2
    while (found := _JPEG_MARKER.search(data, at)) and (marker := found[0][1]) != _END:
        [size] = struct.unpack_from(">H", data, found.end())
        body, at = taken(data, found.end() + 2, size - 2), found.end() + size
        if marker == _APP0 and body.startswith(b"JFIF\0"):  # It may hold a thumbnail.
            kept.append(_segment(marker, _PLAIN_JFIF))
        elif marker == _APP14 and body.startswith(b"Adobe"):  # It says how colours are coded.
            kept.append(_segment(marker, body[:12]))
        elif marker < _APP0 or (marker == _APP2 and body.startswith(b"ICC_PROFILE\0")):
            kept.append(_segment(marker, body))
        if marker == _SCAN and (following := _JPEG_MARKER.search(data, at)):
            kept.append(data[at : following.start()])
            at = following.start()
    if not found:
        raise BadFile(DAMAGED)
    if turn != _UPRIGHT:
        only_tag = (ExifTags.Base.Orientation, 3, 1, turn, 0)
        exif = b"Exif\0\0MM\0*" + struct.pack(">IH HHIHH I", 8, 1, *only_tag, 0)
        kept.insert(int(kept[0][1] == _APP0), _segment(_APP1, exif))
    return b"".join([b"\xff\xd8", *kept, b"\xff\xd9"])


def _segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def _webp(data: bytes) -> bytes:
    chunks = [
        (name, bytes([body[0] & ~_WEBP_METADATA_FLAGS]) + body[1:] if name == b"VP8X" else body)
        for name, body in riff_chunks(data)
        if name in _WEBP_CHUNKS
    ]
    return riff_file(b"WEBP", chunks)


def _gif(data: bytes) -> bytes:
    at = 13 + _palette_size(data[10])
    kept = [data[:at]]
    while data[start := at] != _GIF_END:
        is_image = data[at] == _GIF_IMAGE
        at += 11 + _palette_size(data[at + 9]) if is_image else 2
        while data[at]:
            at += 1 + data[at]
        at += 1
        if is_image or data.startswith(_GIF_TIMING, start):
            kept.append(data[start:at])
    return b"".join([*kept, bytes([_GIF_END])])


def _palette_size(flags: int) -> int:
    return 3 * 2 ** ((flags & 7) + 1) if flags & 0x80 else 0


_CLEANERS: dict[str, Callable[[bytes], bytes]] = {
    "PNG": _png,
    "JPEG": _jpeg,
    "WEBP": _webp,
    "GIF": _gif,
}
