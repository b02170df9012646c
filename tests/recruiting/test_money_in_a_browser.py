import pytest
from playwright.sync_api import expect

from evaluation.studies.recruiting_settings import set_recruiting
from studyplatform.accounts import signin_link
from tests.support.browser import screenshot
from tests.support.samples import make_study

# The first request has left and its reply has not come, as between the clicks of a double click.
PRESS_TWICE = "button => { button.click(); setTimeout(() => button.click(), 30) }"


@pytest.mark.browser
def test_a_double_click_sends_once_and_rights_and_invitations_are_managed(
    live_server, admin_user, django_user_model, request
):
    study = make_study()
    set_recruiting(study, {"invitations": 20})
    owner = django_user_model.objects.create_user("student", is_staff=True)
    study.project.memberships.create(
        user=owner, role="owner", can_spend=True, spending_unconfirmed=True
    )
    link = signin_link(admin_user, live_server.url)
    page, posts = request.getfixturevalue("researcher"), []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))

    page.goto(link)
    screenshot(page, "unconfirmed-spending")
    page.get_by_role("link", name="student, in").click()
    screenshot(page, "project-before")
    page.get_by_role("button", name="Allow spending").click()
    expect(page.get_by_text("Owner, may spend")).to_be_visible()
    expect(page.get_by_text("Changed a membership.")).to_be_visible()
    screenshot(page, "project-after")

    page.goto(f"{live_server.url}/admin/studies/{study.pk}/")
    page.get_by_label("invitations to revoke").fill("3, 17")
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Revoked, of 20: 3, 17.")).to_be_visible()
    screenshot(page, "revoked-invitations")

    page.goto(f"{live_server.url}/admin/projects/")
    page.locator("[name=name]").fill("Second lab")
    posts.clear()
    page.get_by_role("button", name="Create").evaluate(PRESS_TWICE)
    expect(page.get_by_text("Created the project.")).to_be_visible(timeout=20_000)
    assert len(posts) == 1
