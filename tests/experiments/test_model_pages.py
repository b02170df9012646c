import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.corpora.frames import choose_columns, uploaded_table
from evaluation.corpora.uploads import import_corpus
from evaluation.models import Job, Membership, Training
from evaluation.models.experiments import Experiment
from tests.ksat.reviews import reviews
from tests.support.samples import soup

pytestmark = pytest.mark.django_db

QUICK = {"preset": "paper", "folds": 2, "seed": 0}
FULL = QUICK | {"models": ["attn"], "knowledge": "wordnet", "device": "cpu", "repeats": 1}
SPLIT = ["train"] * 45 + ["test"] * 15
AUTHORS = reviews()["author"]


def imported(frame):
    file = ContentFile(frame.to_csv(index=False).encode(), "cafes.csv")
    return import_corpus(project=project_named(), file=file)


@pytest.mark.parametrize(
    ("columns", "asked", "chosen", "warned"),
    [
        ({"Split": SPLIT, "GROUP": AUTHORS}, {}, ("Split", "GROUP"), ""),
        ({"split": SPLIT}, {"group": "author"}, ("", "author"), ""),
        ({"split": SPLIT, "group": AUTHORS}, {"split": ""}, ("", "group"), ""),
        ({"split": "left", "group": AUTHORS}, {}, ("", "group"), "not train, dev or test"),
        ({"group": reviews()["label"]}, {}, ("", ""), "is not used as the group"),
        ({"group": AUTHORS, "label": ["POOR", *reviews()["label"][1:]]}, {}, ("", "group"), ""),
    ],
)
def test_columns_named_split_and_group_are_used_where_they_can_be(columns, asked, chosen, warned):
    table = uploaded_table(imported(reviews().assign(**columns)))
    found = choose_columns(table, "text", "label", **asked)
    assert (found.names["split"], found.names["group"]) == chosen
    assert [warned in each for each in found.warnings] == [True] * bool(warned)


def test_every_form_starts_from_the_corpuss_own_split(admin_client):
    corpus = imported(reviews().assign(split=SPLIT))
    for name in ("training", "experiment", "ksatrun", "attributionrun"):
        page = soup(admin_client.get(reverse(f"{name}-create", args=[corpus.pk])))
        assert page.select_one("[name=split] [selected]")["value"] == "split"
    admin_client.post(corpus.get_absolute_url(), QUICK)
    grouped = FULL | {"split": "", "group": "author"}
    admin_client.post(reverse("training-create", args=[corpus.pk]), grouped)
    columns = Training.objects.order_by("pk").values_list("split_column", "group_column")
    assert list(columns) == [("split", ""), ("", "author")]
    admin_client.post(reverse("experiment-create", args=[corpus.pk]), FULL)
    assert Experiment.objects.get().plan["split"] == "split"


def test_a_training_that_cannot_succeed_is_not_queued(admin_client):
    refused = admin_client.post(imported(reviews(3)).get_absolute_url(), QUICK)
    assert "at least 4 distinct documents of every label" in soup(refused).text
    assert not Job.objects.exists()


def test_names_differ_and_editors_change_them(admin_client, client):
    corpus = imported(reviews())
    for folds in (2, 3):
        admin_client.post(corpus.get_absolute_url(), QUICK | {"folds": folds})
    second, first = Training.objects.all()
    assert second.name == f"{first.name} (2)"
    address = reverse("training-rename", args=[second.pk])
    for name, cause in ((first.name, "already used"), (" ", "1 to 200"), ("x" * 201, "1 to 200")):
        assert cause in soup(admin_client.post(address, {"name": name}, follow=True)).text
    admin_client.post(address, {"name": " Three  folds "})

    viewer = User.objects.create_user("viewer", is_staff=True)
    Membership.objects.create(project=corpus.project, user=viewer, role="viewer")
    client.force_login(viewer)
    assert client.post(address, {"name": "Mine"}).status_code == 403
    assert Training.objects.first().name == "Three folds"
    assert "You are a viewer" in soup(client.get(reverse("training-create", args=[corpus.pk]))).text
