"""The study form as a browser without JavaScript uses it."""

from functools import lru_cache

from bs4 import BeautifulSoup
from lxml import html

from tests.support.samples import soup

_parsed = lru_cache(maxsize=1)(soup)


class Builder:
    def __init__(self, client, address):
        self.client, self.address, self.page = client, address, client.get(address)

    @property
    def sent(self):
        sent = {}
        form = html.fromstring(self.page.content.decode()).get_element_by_id("study-form")
        for box in form.xpath(".//input[not(@value)][@type != 'checkbox']"):
            box.set("value", "")
        for name, value in form.form_values():
            # Browsers drop the line break that opens a text area, and send each other as two.
            sent.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        return sent

    def save(self, typed=None):
        sent = self.sent
        assert not (lacking := [n for n in typed or {} if not self.find(f"[name='{n}']")]), lacking
        self.page = self.client.post(self.address, sent | (typed or {}))
        return self.page

    def press(self, button="refresh", typed=None):
        assert self.find(f"[name=do][value='{button}']")
        assert self.save((typed or {}) | {"do": button}).status_code == 200
        return self

    def find(self, selector):
        return _parsed(self.page).select(selector)

    @property
    def screen(self):
        return BeautifulSoup(self.find("iframe")[0]["srcdoc"], "html.parser")

    @property
    def errors(self):
        """By the id of the field or list that each stands in."""
        places = ((each.find_parent(id=True)["id"], each) for each in self.find(".field-error"))
        return {place.removesuffix("-setting"): each.text for place, each in places}
