import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.errors import USER_ERRORS
from evaluation.stimuli.imported_explanations import add_conditions, import_explanations
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import launch_study

pytestmark = pytest.mark.django_db

HEADER = "item,condition,label,explanation,document,true_label\n"


def table(*rows, header=HEADER):
    return ContentFile((header + "\n".join(rows)).encode(), "table.csv")


@pytest.fixture
def explanations():
    rows = ["1,why,Cooking,It bakes.,Heat the oven.,Cooking", "2,why,Music,It plays.,,"]
    return import_explanations(project=project_named("Lab"), file=table(*rows))


def test_added_conditions_bring_the_true_labels_and_documents_that_a_set_lacks(explanations):
    add_conditions(explanations=explanations, file=table("2,new,music,Why.,Tune it.,cooking"))
    item = explanations.items.get(key="2")
    assert (item.text, item.true_label) == ("Tune it.", "Cooking")
    assert {each.label for each in item.stimuli.all()} == {"Music"}


def test_a_launched_studys_items_do_not_change(explanations):
    add_conditions(explanations=explanations, file=table("1,b,Cooking,A.,,", "2,b,Music,B.,,"))
    launch_study(study=create_study(explanations=explanations, name="Live", raters=1))
    with pytest.raises(USER_ERRORS, match=r"row 2: .*true_label.*launched"):
        add_conditions(explanations=explanations, file=table("2,new,Music,Why.,,Music"))
    assert explanations.items.get(key="2").true_label == ""


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9,new,Music,{'oven': 1},,", "item 9 is not in this set"),
        ("1,new,Music,{'oven': 1},Other text.,", "item 1 has another document"),
        ("1,new,Music,Why.,,Music", "item 1 has another true_label"),
        ("1,new,Music.,Why.,,", "“Music.” .*“Music”"),
    ],
)
def test_a_refused_addition_gives_its_real_reason(explanations, row, cause):
    with pytest.raises(USER_ERRORS, match=f"row 2: .*{cause}"):
        add_conditions(explanations=explanations, file=table(row))
    assert explanations.conditions.count() == 1


def test_an_import_shows_what_was_understood(admin_client):
    rows = [
        "1,lime,Pets,{'cat': 1},A cat is a cat.,,x",
        "2,lime,Food,{'pie': 1},A pie.,,x",
        "1,words,Pets,['cat' 'dog'],,,x",
        "1,none,Pets,,,,x",
    ]
    sent = {"file": table(*rows, header=HEADER.replace("\n", ",gold\n"))}
    sent["project"] = project_named("Lab").pk
    page = admin_client.post(reverse("explanationset-import"), sent, follow=True).content.decode()
    for understood in (
        "2 items, 2 with a document and 0 with a true label",
        "“lime” has 2 highlighted documents",
        "“words” has 1 list of keywords",
        "“none” has 1 empty explanation",
        "The labels are “Food” and “Pets”",
        "marked wherever it stands",
        "“gold”",
    ):
        assert understood in page
