import pytest
from django.core.management import CommandError
from django.urls import reverse

from evaluation.models import Participant, Participation
from evaluation.recruiting.invitations import invitation_links
from evaluation.studies.recruiting_settings import set_recruiting
from evaluation.workflows.privacy import erase_participant
from tests.recruiting.test_pages import command, press
from tests.support.samples import make_study


@pytest.fixture
def study(db):
    study = make_study(raters=2)
    set_recruiting(study, {"invitations": 4})
    return study


def admits(client, link):
    return client.post(link, {"consent": "yes"}).status_code == 302


def test_an_erased_persons_invitation_stays_used(client, study):
    link = invitation_links(study, "")[0]
    assert admits(client, link)
    erase_participant(participant=Participant.objects.get())
    assert not admits(client, link)
    assert Participation.objects.count() == 1


def test_revoked_invitations_admit_nobody_new(client, admin_client, study):
    links = invitation_links(study, "")
    assert admits(client, links[0])
    press(admin_client, admin_client.get(study.get_absolute_url()), "Revoke", numbers="1, 2")
    assert command("invitations", study.pk, "--revoke", 3)["revoked"] == [1, 2, 3]
    assert [admits(client, link) for link in links] == [True, False, False, True]
    assert Participation.objects.count() == 2
    file = admin_client.get(reverse("study-invitations", args=[study.pk])).getvalue().decode()
    assert [line[:2] for line in file.splitlines()[1:]] == ["4,"]


@pytest.mark.parametrize("wrong", ["0", "5", "two", "9" * 5000], ids=lambda text: text[:4])
def test_one_wrong_number_revokes_nothing(study, wrong):
    with pytest.raises(CommandError, match="from 1 to 4"):
        command("invitations", study.pk, "--revoke", 1, wrong)
    assert len(invitation_links(study, "")) == 4


def test_lowering_the_number_of_invitations_withdraws_the_rest(client, study):
    links = invitation_links(study, "")
    set_recruiting(study, {"invitations": 3})
    assert [admits(client, link) for link in links[2:]] == [True, False]
