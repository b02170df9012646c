"""The user's choice of a knowledge source, and its file."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import BinaryIO, cast

from django.core.files import File

from analysis.tables import read_table
from evaluation.errors import Refused
from modeling.catalog import SOURCES, look_up
from modeling.errors import ModelingError
from modeling.tagging.documents import Knowledge
from modeling.tagging.lexicon import term_table
from modeling.tagging.metamap import metamap_output

_LARGEST_OUTPUT = 500 * 2**20


def read_knowledge(source: str, file: File | None, texts: Iterable[str]) -> Knowledge:
    """`texts` are the corpus's, in order: MetaMap's output refers to them by number."""
    needs_file = look_up(SOURCES, source, "knowledge source").needs_file
    if file is None:
        (knowledge := Knowledge(source)).check()
        return knowledge
    if not needs_file:
        readers = " or ".join(name for name, each in SOURCES.items() if each.needs_file)
        raise Refused(f"The knowledge source {source} reads no file. Choose {readers}.")
    name = PurePath(file.name or "The file").name
    try:
        if source == "table":
            table = read_table(cast(BinaryIO, file), name=name, expect=("term", "concept"))
            terms, concepts = (table.frame[table.column(each)] for each in ("term", "concept"))
            return term_table(zip(terms, concepts, strict=True))
        if len(content := file.read(_LARGEST_OUTPUT + 1)) > _LARGEST_OUTPUT:
            raise ModelingError("It is over 500 MB. Use the MMI format, which is much smaller.")
        utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return metamap_output(
            content.decode("utf-16" if utf16 else "utf-8", "replace"), list(texts)
        )
    except ModelingError as error:
        raise Refused(f"{name}: {error}") from error
