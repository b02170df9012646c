"""Scripted raters, and what a study gives after them. Any release can run these."""

import csv
import io
import json
import random

from django.core.management import call_command
from django.urls import reverse

from tests.support.samples import Person, soup

# These depend on when the study is finished.
CLOCKS = ("server_time", "answered_at")


def reopened(client, study, address):
    person = Person(client, study)
    person.address, person.page = address, client.get(address)
    return person


def page_content(response):
    """What a page shows and asks, apart from its layout."""
    page = soup(response)
    return {
        "heading": page.select_one("h1").get_text(" ", strip=True),
        "shown": [" ".join(each.text.split()) for each in page.select("dt, dd, #feedback")],
        "marks": [[each.text, each["data-strength"]] for each in page.select("mark")],
        "questions": [" ".join(each.text.split()) for each in page.select("legend")],
        "fields": [
            f"{each['name']}={each.get('value', '')}"
            for each in page.select("fieldset input, fieldset textarea")
        ],
    }


def take_pages(person, seed, limit=100):
    """Answer as the seed and the page decide. Returns the content of each page that was sent."""
    seen = []
    while len(seen) < limit and (step := soup(person.page).select_one("#step [name=step]")):
        chance, options = random.Random(f"{seed} {step['value']}"), {}
        for option in soup(person.page).select("[type=radio]"):
            options.setdefault(option["name"], []).append(option["value"])
        values = {name: chance.choice(each) for name, each in options.items()}
        seen.append(page_content(person.page))
        person.answer(**values | {"c0": "Texts", "page_ms": chance.randint(2000, 9000)})
    return seen


def finish_and_report(client, researcher, study, addresses, folder):
    pages = [
        take_pages(reopened(client, study, address), number)
        for number, address in enumerate(addresses)
    ]
    download = researcher.get(reverse("study-download", args=[study.pk, "answers.csv"]))
    answers = csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig")))
    output = io.StringIO()
    call_command("study", "report", str(study.pk), "--json", "--out", str(folder), stdout=output)
    return {
        "pages": pages[-1],
        "columns": answers.fieldnames,
        "answers": [
            ",".join(value for name, value in row.items() if name not in CLOCKS) for row in answers
        ],
        "report": json.loads(output.getvalue()) | {"report": None},
    }
