"""A recording without its metadata. The sound is copied as it is, and never encoded again."""

import io
import struct
import zlib
from collections.abc import Iterator

import soundfile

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

MOST_MINUTES = 60
_NOT_A_RECORDING = f"is not {MEDIA_FORMATS['audio'].accepted}"
_PLAYABLE = {"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW", "ALAW"}
_PLAYABLE |= {"MPEG_LAYER_III", "VORBIS", "OPUS"}
_FLAC_STREAM_INFO, _FLAC_LAST = 0, 0x80
_MPEG1_KILOBITS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG2_KILOBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
# By the version in a frame's header: bit rates, the divisor of the sample rate, and samples.
_MPEG = {3: (_MPEG1_KILOBITS, 1, 1152), 2: (_MPEG2_KILOBITS, 2, 576), 0: (_MPEG2_KILOBITS, 4, 576)}
_SAMPLE_RATES = (44100, 48000, 32000)
_MP3_END_TAGS = (b"TAG", b"APETAGEX", b"LYRICSBEGIN")
# A comment packet's first bytes, and the rest of one that has no vendor and no comments.
_EMPTY_COMMENTS = {b"\3vorbis": bytes(8) + b"\1", b"OpusTags": bytes(8)}
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def clean_recording(data: bytes) -> CleanFile:
    try:
        data = data[_after_id3(data, 0) :]
        if data[:4] + data[8:12] == b"RIFFWAVE":
            clean = CleanFile(_wav(data), "audio/wav")
        elif data.startswith(b"fLaC"):
            clean = CleanFile(_flac(data), "audio/flac")
        elif data.startswith(b"OggS"):
            clean = CleanFile(_ogg(data), "audio/ogg")
        elif _frame_size(data, 0):
            clean = CleanFile(_mp3(data), "audio/mpeg")
        else:
            raise BadFile(_NOT_A_RECORDING)
        _check_sound(clean.content)
    except (soundfile.SoundFileError, *MALFORMED):
        raise BadFile(DAMAGED) from None
    return clean


def _check_sound(content: bytes) -> None:
    with soundfile.SoundFile(io.BytesIO(content)) as sound:
        if sound.subtype not in _PLAYABLE:
            raise BadFile(f"is coded as {sound.subtype_info}, which browsers cannot play")
        frames = 0
        # In large blocks, because the MP3 decoder prints a false error at each boundary.
        while decoded := len(sound.read(2**19, dtype="int16")):
            if (frames := frames + decoded) > MOST_MINUTES * 60 * sound.samplerate:
                raise BadFile(f"is longer than {MOST_MINUTES} minutes")
    if not frames:
        raise BadFile("holds no sound")


def _after_id3(data: bytes, at: int) -> int:
    """Past any ID3 tags and padding that start here."""
    while True:
        if data.startswith(b"ID3", at):
            size = sum(byte << 7 * (3 - place) for place, byte in enumerate(taken(data, at + 6, 4)))
            has_footer = bool(data[at + 5] & 0x10)
            at += 10 + size + 10 * has_footer
        elif data.startswith(b"\0", at):
            at += 1
        else:
            return at


def _wav(data: bytes) -> bytes:
    kept = []
    for name, body in riff_chunks(data):
        if name in (b"fmt ", b"fact", b"data"):
            kept.append((name, body))
        if name == b"data":
            break
    return riff_file(b"WAVE", kept)


def _flac(data: bytes) -> bytes:
    at, is_last, info = 4, False, b""
    while not is_last:
        is_last, size = bool(data[at] & _FLAC_LAST), int.from_bytes(data[at + 1 : at + 4])
        if data[at] & ~_FLAC_LAST == _FLAC_STREAM_INFO:
            info = taken(data, at + 1, size + 3)
        at += 4 + size
    end = -128 if data[-128:].startswith(b"TAG") else None
    return b"fLaC" + bytes([_FLAC_STREAM_INFO | _FLAC_LAST]) + info + data[at:end]


def _mp3(data: bytes) -> bytes:
    frames, at = [], 0
    while size := _frame_size(data, at):
        frames.append(data[at : at + size])
        at = _after_id3(data, at + size)
    if at < len(data) and not data.startswith(_MP3_END_TAGS, at):
        raise BadFile(DAMAGED)
    return b"".join(frames)


def _frame_size(data: bytes, at: int) -> int:
    """Zero unless a frame of MPEG layer III starts here."""
    header = int.from_bytes(data[at : at + 4])
    version, layer, rate = header >> 19 & 3, header >> 17 & 3, header >> 10 & 3
    if header >> 21 != 0x7FF or layer != 1 or version not in _MPEG or rate == 3:
        return 0
    kilobits, slower, samples = _MPEG[version]
    size = samples * 125 * kilobits[header >> 12 & 15] * slower // _SAMPLE_RATES[rate]
    return size and size + (header >> 9 & 1)


def _ogg(data: bytes) -> bytes:
    """The comments are overwritten where they lie, so that no page has to move."""
    pages, packet, blank = list(_ogg_pages(data)), 0, None
    if len({bytes(page[14:18]) for page in pages}) > 1:
        raise BadFile("holds several streams")
    for page in pages:
        if packet > 1:
            break
        at = 27 + page[26]
        for size in page[27:at]:
            if packet == 1:
                blank = _empty_comments(page[at : at + size]) if blank is None else blank
                page[at : at + size], blank = blank[:size].ljust(size, b"\0"), b""
            at, packet = at + size, packet + (size < 255)
        page[22:26] = bytes(4)
        page[22:26] = _ogg_checksum(page)
    return b"".join(pages)


def _ogg_pages(data: bytes) -> Iterator[bytearray]:
    at = 0
    while data.startswith(b"OggS", at):
        segments = taken(data, at + 27, data[at + 26])
        size = 27 + len(segments) + sum(segments)
        yield bytearray(taken(data, at, size))
        at += size
    if b"OggS" in data[at:]:
        raise BadFile(DAMAGED)


def _empty_comments(packet: bytearray) -> bytes:
    for start, rest in _EMPTY_COMMENTS.items():
        if packet.startswith(start):
            return start + rest
    raise BadFile("is coded as neither Vorbis nor Opus")


def _ogg_checksum(page: bytearray) -> bytes:
    """Ogg's is zlib's with the bits of each byte mirrored, and without the two inversions."""
    checksum = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return struct.pack(">I", checksum).translate(_MIRRORED)
