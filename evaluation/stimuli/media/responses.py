"""Sending a stored file, or the part of it that a player asks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from evaluation.models import Asset

_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


@dataclass(frozen=True, slots=True)
class StoredFile:
    """As little of an asset as it takes to send it, since sittings stay in memory."""

    name: str
    content_type: str
    size: int

    @classmethod
    def of(cls, asset: Asset) -> Self:
        return cls(str(asset.file), asset.content_type, asset.size)


def file_response(request: HttpRequest, stored: StoredFile) -> HttpResponseBase:
    """No header holds a name, a date or a hash."""
    size, wanted = stored.size, _wanted(request.headers.get("Range", ""), stored.size)
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    sent = wanted or range(size)
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Length": str(len(sent)),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        # What an address serves never changes. Players keep ranges only if there is a tag.
        "ETag": f'"{size}"',
        "Cache-Control": "private, max-age=3600",
    }
    if wanted:
        headers["Content-Range"] = f"bytes {sent[0]}-{sent[-1]}/{size}"
    return StreamingHttpResponse(
        _chunks(default_storage.open(stored.name), sent) if request.method != "HEAD" else [],
        stored.content_type,
        status=206 if wanted else 200,
        headers=headers,
    )


def _wanted(header: str, size: int) -> range | None:
    """None unless the header is one well-formed range. Empty if that lies past the end."""
    first, last = match.groups() if (match := _RANGE.fullmatch(header)) else ("", "")
    if not first:
        return range(max(0, size - int(last)), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)


def _chunks(file: File, sent: range) -> Iterator[bytes]:
    with file:
        file.seek(sent.start)
        for start in sent[:: File.DEFAULT_CHUNK_SIZE]:
            yield file.read(min(File.DEFAULT_CHUNK_SIZE, sent.stop - start))
