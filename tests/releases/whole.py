"""Using everything in a stored installation, once it is open."""

import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.test import Client

from evaluation.corpora.frames import uploaded_table
from evaluation.models import Study
from evaluation.reports.results import study_table8
from tests.support.samples import Person


def assert_whole(expected):
    finished, under_way = Study.objects.order_by("pk")
    for row, stored in zip(study_table8(finished).to_records(), expected["table8"], strict=True):
        assert {key: row[key] for key in stored} == pytest.approx(stored, abs=1e-9)

    client = Client(SERVER_NAME="localhost")
    late = Person(client, under_way)
    late.address, late.page = expected["address"], client.get(expected["address"])
    assert late.finish().code
    assert Person(client, under_way, "simulated-new").start().finish().code

    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    training = finished.explanations.training
    for record in (finished, under_way, finished.explanations, training, training.corpus):
        assert client.get(record.get_absolute_url()).status_code == 200, record
    assert len(uploaded_table(training.corpus).frame) == training.corpus.size
    assert default_storage.exists(f"{expected['model']}/weights.safetensors")
