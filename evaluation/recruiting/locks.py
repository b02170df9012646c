from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from evaluation.collection.claims import lock_study
from evaluation.models.recruiting import Recruitment


@contextmanager
def locked(recruitment: Recruitment) -> Iterator[None]:
    """Reread the recruitment under its study's lock. Nothing inside may call a recruiter."""
    with transaction.atomic():
        study = lock_study(recruitment.study_id)
        recruitment.refresh_from_db()
        recruitment.study = study
        yield
