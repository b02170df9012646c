import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from evaluation.core.projects import project_named
from evaluation.models import Project

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "page", ["corpus-upload", "explanationset-import", "study-import", "stimuli-import"]
)
def test_a_refused_first_upload_leaves_no_project(admin_client, page):
    reply = admin_client.post(reverse(page), {"file": SimpleUploadedFile("a.csv", b"%PDF-1")})
    assert reply.context["form"].non_field_errors()
    assert not Project.objects.exists()


def test_a_refused_command_removes_only_a_project_that_it_made(tmp_path):
    project_named("Earlier")
    (table := tmp_path / "a.csv").write_text("only,columns\n1,2\n")
    for name in ("Earlier", "New"):
        with pytest.raises(CommandError, match="no column"):
            call_command("study", "create", "--stimuli", str(table), "--project", name)
    assert [each.name for each in Project.objects.all()] == ["Earlier"]
