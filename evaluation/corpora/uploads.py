"""Bringing a corpus in: store the file, then import the chosen columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, cast

from django.core.files import File
from django.db import transaction
from django.db.models import PROTECT

from analysis.corpus import guess_columns, read_corpus
from analysis.tables import read_table
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.core.bulk import delete_in_turns, insert_in_turns, turn
from evaluation.core.files import file_hash
from evaluation.errors import Refused
from evaluation.models import Corpus, Document, Item, Project, Study
from evaluation.studies.launch import pause_study

OTHER_IMPORT = "This corpus is being imported or deleted elsewhere. Wait a minute, and look again."


def upload_corpus(
    *,
    project: Project,
    file: File,
    name: str = "",
    note: str = "",
    labelled: bool = True,
    actor: Actor = COMMAND,
) -> Corpus:
    """Keep a file that reads as a table, of two columns or more if it is to be `labelled`."""
    filename = PurePath(file.name or "corpus").name[-255:]
    table = read_table(cast(BinaryIO, file), name=filename)
    if labelled:
        guess_columns(table)
    corpus = Corpus(
        project=project,
        name=(name or filename)[:200],
        filename=filename,
        sha256=file_hash(file),
        note=note,
    )
    corpus.sensitive = project.corpus_set.filter(sha256=corpus.sha256, sensitive=True).exists()
    corpus.file.save(corpus.sha256[:16], file, save=False)
    with transaction.atomic():
        corpus.save()
        audit(actor, "Uploaded the corpus.", corpus)
    return corpus


def import_documents(
    *, corpus: Corpus, text_column: str, label_column: str, actor: Actor = COMMAND
) -> Corpus:
    with corpus.file.open("rb") as file:
        frame = read_corpus(
            cast(BinaryIO, file), name=corpus.filename, text=text_column, label=label_column
        )
    documents = (
        Document(corpus=corpus, number=number, text=text, label=label)
        for number, (text, label) in enumerate(zip(frame["text"], frame["label"], strict=True), 1)
    )
    # Nobody reads documents until the corpus has a size. An earlier import may have left some.
    delete_in_turns(corpus.documents.all(), partial(_turn_before_import, corpus))
    with _turn_before_import(corpus):
        if corpus.documents.exists():
            raise Refused(OTHER_IMPORT)
        (first := next(documents)).save()
    our_turn = partial(_turn_before_import, corpus, first)
    insert_in_turns(documents, our_turn)
    with our_turn() as corpus:
        corpus.text_column, corpus.label_column, corpus.size = text_column, label_column, len(frame)
        corpus.save()
        audit(actor, "Imported the corpus.", corpus, f"{corpus.size:,} documents")
    return corpus


@contextmanager
def _turn_before_import(corpus: Corpus, first: Document | None = None) -> Iterator[Corpus]:
    """A later import, or a deletion, removes this import's `first` document before any other."""
    with turn():
        if not (current := Corpus.objects.select_for_update().filter(pk=corpus.pk).first()):
            raise Refused("This corpus has been deleted.")
        if current.imported:
            raise Refused("This corpus is already imported. Upload it again to use other columns.")
        if first and not Document.objects.filter(pk=first.pk).exists():
            raise Refused(OTHER_IMPORT)
        yield current


def import_corpus(
    *,
    project: Project,
    file: File,
    name: str = "",
    note: str = "",
    text_column: str = "text",
    label_column: str = "label",
    actor: Actor = COMMAND,
) -> Corpus:
    """Both steps at once. The same file with the same columns is imported only once."""
    known = Corpus.objects.filter(
        project=project, sha256=file_hash(file), text_column=text_column, label_column=label_column
    ).first()
    if known:
        return known
    corpus = upload_corpus(
        project=project, file=file, name=name, note=note, labelled=bool(label_column), actor=None
    )
    try:
        return import_documents(
            corpus=corpus, text_column=text_column, label_column=label_column, actor=actor
        )
    except BaseException:
        delete_corpus(corpus=corpus, actor=None)
        raise


@transaction.atomic
def mark_sensitive(*, corpus: Corpus, actor: Actor = COMMAND) -> None:
    """There is no way back, and it holds for every upload of the same file.

    A study that was launched without the care that such texts need takes nobody new.
    """
    uploads = Corpus.objects.filter(project=corpus.project_id, sha256=corpus.sha256)
    if uploads.filter(sensitive=False).update(sensitive=True):
        audit(actor, "Marked the corpus as sensitive.", corpus)
    using = Study.objects.filter(explanations__items__document__corpus__in=uploads).distinct()
    for study in using.filter(state=Study.State.OPEN, simulated=False).order_by("pk"):
        if not study.design.sensitive:
            pause_study(study=study, actor=actor)


def delete_corpus(*, corpus: Corpus, actor: Actor = COMMAND) -> None:
    """If this is interrupted, the corpus is left as an upload whose columns are not chosen yet."""
    with transaction.atomic():
        _lock_unused(corpus)
        Corpus.objects.filter(pk=corpus.pk).update(size=0, text_column="", label_column="")
    delete_in_turns(corpus.documents.all(), partial(_turn_before_import, corpus))
    with transaction.atomic():
        _lock_unused(corpus)
        audit(actor, "Deleted the corpus.", corpus)
        corpus.delete()
        transaction.on_commit(lambda: corpus.file.delete(save=False))


def _lock_unused(corpus: Corpus) -> None:
    Corpus.objects.select_for_update().filter(pk=corpus.pk).first()
    users = [
        relation.field.model._base_manager.filter(**{relation.field.name: corpus})
        for relation in Corpus._meta.related_objects
        if relation.on_delete is PROTECT
    ]
    if any(each.exists() for each in [*users, Item.objects.filter(document__corpus=corpus)]):
        raise Refused("Models or experiments use this corpus. Delete them first.")
