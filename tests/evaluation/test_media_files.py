"""A file loses its metadata and nothing else. Pillow and libsndfile are the judges."""

import io
import wave

import numpy as np
import pytest
import soundfile
from PIL import Image, ImageCms, ImageOps, ImageSequence

from evaluation.stimuli.media import images, recordings
from evaluation.stimuli.media.containers import BadFile
from evaluation.stimuli.media.images import clean_image
from evaluation.stimuli.media.recordings import clean_recording
from tests.support.media import picture, recording

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MOVING = {"save_all": True, "append_images": [Image.new("RGB", (320, 240), "red")], "loop": 0}


def seen(content):
    image = Image.open(io.BytesIO(content))
    frames = [
        ImageOps.exif_transpose(each).convert("RGBA") for each in ImageSequence.Iterator(image)
    ]
    return [(each.size, each.tobytes()) for each in frames], image.info.get("icc_profile")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("PNG", {"icc_profile": PROFILE}),
        ("PNG", MOVING),
        ("PNG", {"turn": 8}),
        ("JPEG", {"icc_profile": PROFILE}),
        ("JPEG", {"progressive": True, "turn": 6}),
        ("JPEG", {"keep_rgb": True, "restart_marker_rows": 1}),
        ("WEBP", {"icc_profile": PROFILE}),
        ("WEBP", MOVING),
        ("GIF", MOVING),
    ],
)
def test_an_image_keeps_every_pixel_and_loses_its_metadata(kind, options):
    original = picture(kind=kind, **options)
    clean = clean_image(original + b"secret, after the end")

    assert b"secret" in original and b"secret" not in clean.content
    assert seen(clean.content) == seen(original)
    assert (clean.width, clean.height) == seen(original)[0][0][0]
    assert clean.content_type == f"image/{kind.lower()}"
    assert clean_image(clean.content) == clean


@pytest.mark.parametrize(
    ("kind", "options", "content_type"),
    [
        ("WAV", {}, "audio/wav"),
        ("WAVEX", {"subtype": "PCM_24"}, "audio/wav"),
        ("FLAC", {}, "audio/flac"),
        ("MP3", {}, "audio/mpeg"),
        ("MP3", {"rate": 44_100}, "audio/mpeg"),
        ("MP3", {"rate": 8000}, "audio/mpeg"),
        ("OGG", {"subtype": "VORBIS"}, "audio/ogg"),
        ("OGG", {"subtype": "OPUS"}, "audio/ogg"),
    ],
)
def test_a_recording_keeps_every_sample_and_loses_its_metadata(kind, options, content_type):
    original = recording(kind=kind, **options)
    clean = clean_recording(b"ID3\3\0\0\0\0\0\6secret" + original + b"TAGsecret".ljust(128))

    assert b"secret" in original and b"secret" not in clean.content
    before, after = (soundfile.read(io.BytesIO(each)) for each in (original, clean.content))
    assert before[1] == after[1] and len(before[0]) and np.array_equal(before[0], after[0])
    assert clean.content_type == content_type
    assert clean_recording(clean.content) == clean


def test_a_bad_file_is_refused_with_its_cause(monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 100_000)
    monkeypatch.setattr(recordings, "MOST_MINUTES", 0.01)
    with wave.open(empty := io.BytesIO(), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
    cases = [
        (clean_image, b'<svg xmlns="http://www.w3.org/2000/svg"/>', "is not a PNG"),
        (clean_image, b"<html><script>alert(1)</script>", "is not a PNG"),
        (clean_image, b"", "is not a PNG"),
        (clean_image, picture(kind="BMP"), "is not a PNG"),
        (clean_image, picture(size=(400, 400)), "million pixels"),
        *((clean_image, picture(kind=kind)[:-200], "cut short") for kind in ("PNG", "JPEG", "GIF")),
        (clean_recording, picture(), "is not a WAV"),
        (clean_recording, b"", "is not a WAV"),
        (clean_recording, recording(subtype="DOUBLE"), "browsers cannot play"),
        (clean_recording, empty.getvalue(), "no sound"),
        (clean_recording, recording(seconds=1), "longer than"),
        *((clean_recording, recording(kind=k)[:-200], "cut short") for k in ("WAV", "FLAC", "OGG")),
    ]
    for clean, content, cause in cases:
        with pytest.raises(BadFile, match=cause):
            clean(content)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_file_changed_at_random_is_cleaned_or_refused():
    chance = np.random.default_rng(0)
    files = [(clean_image, picture(0, k, (24, 16))) for k in ("PNG", "JPEG", "WEBP", "GIF")]
    files += [
        (clean_recording, recording(0, k, seconds=0.05)) for k in ("WAV", "MP3", "FLAC", "OGG")
    ]
    refused = 0
    for clean, content in files * 40:
        changed = bytearray(content)
        for place in chance.integers(min(len(content), 900), size=3):
            changed[place] = chance.integers(256)
        try:
            assert clean(bytes(changed)).content_type.startswith(("image/", "audio/"))
        except BadFile:
            refused += 1
    assert 0 < refused < len(files) * 40
