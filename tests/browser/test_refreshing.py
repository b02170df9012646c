import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from evaluation.jobs.queue import cancel_job, retry_job, submit_job
from evaluation.studies.recruiting_settings import set_recruiting
from studyplatform.accounts import first_administrator, signin_link
from tests.support.browser import screenshot
from tests.support.samples import Person, make_study

pytestmark = pytest.mark.browser


def test_a_page_that_refreshes_itself(researcher, live_server, client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    monkeypatch.setattr("evaluation.jobs.queue._send", lambda *_: None)
    page, study = researcher, make_study()
    study.rehearsal_job = submit_job(project=study.project, kind="rehearse")
    study.save()
    address = live_server.url + study.get_absolute_url()
    page.goto(signin_link(first_administrator(), live_server.url))
    page.goto(address)

    link = page.get_by_role("link", name="See people")
    link.focus()
    Person(client, study).start().finish()
    expect(page.get_by_text("3 of 12")).to_be_visible()
    expect(link).to_be_focused()

    notice = page.locator("#out-of-date")
    page.context.set_offline(True)
    expect(notice).to_contain_text("The server is not answering")
    screenshot(page, "server-down")
    page.context.set_offline(False)
    expect(notice).to_be_empty()

    cancel_job(job=study.rehearsal_job)
    expect(page.get_by_role("button", name="Start again")).to_be_visible()
    expect(link).to_be_focused()

    set_recruiting(study, {"invitations": 3})
    retry_job(job=study.rehearsal_job)
    page.reload()
    page.get_by_label("Numbers of the invitations").fill("2, 1")
    cancel_job(job=study.rehearsal_job)
    expect(notice).to_contain_text("There is more to show")
    screenshot(page, "job-ended-while-typing")
    expect(page.get_by_label("Numbers of the invitations")).to_have_value("2, 1")

    Session.objects.all().delete()
    page.wait_for_url(f"**/login/?next={study.get_absolute_url()}")
    expect(page.locator("input[name=password]")).to_be_visible()
