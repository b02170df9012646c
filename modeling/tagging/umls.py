"""UMLS semantic types, straight from the user's MRCONSO.RRF and MRSTY.RRF.

The files are streamed, and only the names that occur in the texts are kept.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.progress import Progress, portion
from modeling.tagging.documents import Knowledge, Span
from modeling.tagging.lexicon import concept_name, match, phrases, term_keys

_NAME_COLUMNS, _TYPE_COLUMNS = 18, 6
_ROWS_PER_REPORT = 100_000


def tag_with_umls(
    texts: Sequence[str], knowledge: Knowledge, encoder: SentenceEncoder, progress: Progress
) -> list[list[Span]]:
    folder = Path(os.environ["STUDYPLATFORM_UMLS"]).expanduser()
    words = {word for text in texts for _, _, key in phrases(text) for word in key.split()}
    # A name of several concepts goes to the one whose preferred name it is, and else the first.
    named: dict[str, tuple[bool, str]] = {}
    for row in _rows(folder / "MRCONSO.RRF", _NAME_COLUMNS, portion(progress, 0, 0.9)):
        cui, language, preferred, name, suppressed = row[0], row[1], row[2] == "P", row[14], row[16]
        if language != "ENG" or suppressed != "N":
            continue
        for key in term_keys(name):
            if words.issuperset(key.split()) and (key not in named or preferred > named[key][0]):
                named[key] = preferred, cui
    wanted, types = {cui for _, cui in named.values()}, dict[str, str]()
    for row in _rows(folder / "MRSTY.RRF", _TYPE_COLUMNS, portion(progress, 0.9, 1)):
        if row[0] in wanted:
            types.setdefault(row[0], concept_name(row[3]))
    terms = {key: types[cui] for key, (_, cui) in named.items() if cui in types}
    return [match(text, terms) for text in texts]


def _rows(path: Path, columns: int, progress: Progress) -> Iterator[list[str]]:
    try:
        if not (size := path.stat().st_size):
            raise ModelingError(f"{path} is empty. Copy it again from your UMLS release.")
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if number % _ROWS_PER_REPORT == 1:
                    progress(file.tell() / size, f"Reading {path.name}")
                row = line.decode(errors="replace").lstrip("\ufeff").rstrip().split("|")
                if len(row) == columns + 1:  # every row ends with a pipe
                    yield row
                elif row != [""]:
                    raise ModelingError(
                        f"Row {number:,} of {path} does not have {columns} fields that each end "
                        "with |. Use the file as UMLS gives it."
                    )
    except OSError as error:
        raise ModelingError(
            f"{path} cannot be read ({error.strerror}). Set STUDYPLATFORM_UMLS to the folder "
            "that holds MRCONSO.RRF and MRSTY.RRF."
        ) from error
