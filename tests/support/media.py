"""Made-up images and recordings, whose metadata would give a study away."""

import io
import zipfile

import numpy as np
import soundfile
from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

from tests.support.samples import stimulus_rows, table_study

RATE = 16_000


def picture(seed=0, kind="PNG", size=(320, 240), turn=1, **options):
    chance = np.random.default_rng(seed)
    blurred = chance.integers(90, 230, (3, 4, 3), dtype=np.uint8)
    image = Image.fromarray(blurred).resize(size, Image.Resampling.BICUBIC)
    centre = (chance.uniform(0.3, 0.7) * size[0], size[1] / 2)
    ImageDraw.Draw(image).circle(centre, min(size) / 5, "navy", "white", 3)
    exif, texts, saved = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[ExifTags.Base.ImageDescription], exif[ExifTags.Base.Orientation] = "secret", turn
    texts.add_text("Title", "secret")
    image.save(saved, kind, exif=exif, pnginfo=texts, comment="secret", xmp=b"secret", **options)
    return saved.getvalue()


def recording(seed=0, kind="WAV", subtype=None, seconds=0.5, rate=RATE):
    saved = io.BytesIO()
    with soundfile.SoundFile(saved, "w", rate, 1, subtype, format=kind) as sound:
        sound.title, sound.comment = "secret", "a secret " * 60
        sound.write(0.2 * np.sin(np.arange(int(seconds * rate)) * (0.1 + seed / 100)))
    return saved.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def with_media(rows):
    """The rows with a column `image` and a column `audio`, and the files that those name."""
    rows, files = [dict(row) for row in rows], {}
    for seed, row in enumerate(rows):
        stem = f"{row['condition']}/{row['item']}"
        row |= {"image": f"{stem}.png", "audio": f"{stem}.wav"}
        files |= {row["image"]: picture(seed), row["audio"]: recording(seed)}
    return rows, files


def media_study(folder, items=3, conditions=("secret-old", "secret-new"), **design):
    """Each item also has a `photo` and a `reference`, which its conditions share."""
    rows, files = with_media(stimulus_rows(items, conditions))
    for seed, row in enumerate(rows, start=100):
        row |= {"photo": f"{row['item']}.jpg", "reference": f"{row['item']}.mp3"}
        files |= {row["photo"]: picture(seed, "JPEG"), row["reference"]: recording(seed, "MP3")}
    write_files(folder, files)
    return table_study(folder, rows, **{"show": shown("image")} | design)


def shown(*columns, **settings):
    formats = {"photo": "image", "image": "image", "reference": "audio", "audio": "audio"}
    return [{"column": column, "format": formats[column], **settings} for column in columns]
