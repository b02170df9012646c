import json
import re
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from lxml import html

from evaluation.core.projects import project_named
from evaluation.design.study import Design
from evaluation.errors import USER_ERRORS, Refused
from evaluation.models import ExplanationSet, Study
from evaluation.stimuli.imported_explanations import add_conditions, explanation_lines
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings, read_study_file, study_files
from tests.support.builder import Builder
from tests.support.samples import FULL_SITTING, imported_study, make_explanations, make_study

pytestmark = pytest.mark.django_db

DOCS = Path(__file__).parents[2] / "docs"
UNUSUAL = FULL_SITTING | {
    "task": "decision",
    "between": True,
    "show_document": False,
    "main_outcome": "over_reliance",
    "exclude_when": ["failed_checks"],
    "language": "ar",
    "wording": {"consent": 'Two\n\nlines, "quoted" 🚀', "yes": "نعم"},
}


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def from_file(folder, text, encoding="utf-8"):
    (folder / "explanations.csv").write_text(code_blocks("own-explanations.md", "csv")[0])
    (folder / "study.toml").write_text(text, encoding=encoding)
    settings = read_study_file(folder / "study.toml")
    return create_from_settings(project=project_named("Other"), settings=settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_study_file_launches(tmp_path, encoding):
    first, more = code_blocks("studies.md", "toml")
    assert len(first.splitlines()) <= 15
    study = launch_study(study=from_file(tmp_path, first + more, encoding))
    assert (study.planned_answers, study.design.questions[0].points) == (12, 7)


def test_an_exported_study_makes_the_same_study_again(tmp_path):
    study = imported_study(tmp_path, **UNUSUAL)
    files = study_files(study)
    (tmp_path / "explanations.jsonl").write_text(files["explanations.jsonl"])
    again = launch_study(study=from_file(tmp_path, files["study.toml"]))

    assert again.explanations != study.explanations
    assert again.frozen.sha256 == study.frozen.sha256


def test_the_admins_form_holds_every_setting_and_saves_it_unchanged(admin_client, tmp_path):
    earlier = make_study(launch=False)
    study = imported_study(tmp_path, launch=False, keep_out=[earlier.pk], **UNUSUAL)
    address = reverse("study-edit", args=[study.pk])
    page = html.fromstring(admin_client.get(address).content.decode())

    assert Builder(admin_client, address).save().status_code == 302
    assert Study.objects.get(pk=study.pk).settings == study.settings
    names = " ".join(page.xpath("//@name"))
    assert [name for name in Design.model_fields if name not in names] == ["wording"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rater = 3", "Did you mean raters"),
        ('task = "guess"', "Choose from verification"),
        ("raters = = 3", "line 2"),
        ("raters = true", "raters: this is not"),
        ('[[questions]]\ntext = "Why?"\nchecks = 2', "move it above"),
        ("[wording]\nraters = 2", "move it above"),
        ('[wording]\nconsent = ""', "consent is empty"),
        ('[wording]\nquestion = "Is it {topic}?"', "can use {label}"),
        ("format = 2", "format 2"),
        ('baseline = "lime"', "keywords, rationale"),
        ('task = "decision"\nfoil_share = 0.5', "shows no false topics"),
        ('[[comprehension]]\ntext = "?"\noptions = ["a", "b"]\nanswer = "c"', "comprehension 1"),
    ],
)
def test_a_faulty_study_file_names_its_fault_and_imports_nothing(tmp_path, line, cause):
    with pytest.raises(USER_ERRORS, match=cause):
        from_file(tmp_path, f'explanations = "explanations.csv"\n{line}\n')
    assert not ExplanationSet.objects.exists()


def test_imported_conditions_join_a_set_and_share_a_study():
    explanations = make_explanations(items=3)
    rows = [json.loads(line) for line in explanation_lines(explanations)][:3]

    def add(**changes):
        new = {"condition": "mine", "explanation": [["Hidden", 1]], "document": ""} | changes
        lines = "\n".join(json.dumps(row | new) for row in rows[: 1 if changes else 3])
        add_conditions(explanations=explanations, file=ContentFile(lines.encode(), "mine.jsonl"))

    with pytest.raises(USER_ERRORS, match="item 99 is not in this set"):
        add(item=99, explanation="text")
    add()
    with pytest.raises(Refused, match="already has a condition"):
        add()
    study = launch_study(study=create_study(explanations=explanations, name="Both", raters=1))
    assert study.planned_answers == 9
