"""Simulated raters. They read and fill in the real participant pages."""

from collections.abc import Callable, Mapping
from itertools import count

import httpx
from lxml import html

from hits.judgement import Judge, Scene, Similarity, Verdict

Fields = Mapping[str, str | list[str]]
# From a page's address, its step, and what the rater made of its explanations, if anything.
Answering = Callable[[httpx.URL, int, Verdict | None], Fields]


class SimulatedRater:
    """With a `similarity` they read a trial's explanations. `answering` fills in the rest."""

    def __init__(self, *, seed: str, similarity: Similarity | None, answering: Answering) -> None:
        self._answering = answering
        self._judge = Judge(seed=seed, similarity=similarity) if similarity else None

    def work(
        self, browser: httpx.Client, url: str | httpx.URL, max_pages: int | None = None
    ) -> httpx.Response:
        """Returns the page that asks nothing more, or the one after `max_pages` were sent."""
        response = browser.get(url, follow_redirects=True)
        for sent in count():
            page = html.fromstring(response.raise_for_status().text)
            forms = page.xpath("//form[@id='consent' or @id='step']")
            if not forms or sent == max_pages:
                break
            fields = {**dict(forms[0].form_values()), **self._fill(response.url, forms[0])}
            response = browser.post(response.url, data=fields, follow_redirects=True)
        return response

    def _fill(self, url: httpx.URL, form: html.FormElement) -> Fields:
        if form.get("id") == "consent":
            return {"consent": "yes"}
        step, name = int(form.fields["step"]), form.xpath("string(fieldset//@name)")
        if not self._judge or name not in ("fits", "label", "side"):
            return self._answering(url, step, None)
        options, scene = form.xpath("fieldset[1]//input/@value"), _scene(form)
        if name == "label":
            verdict = self._judge.choose_label(scene, options)
        else:
            verdict = self._judge.verify(scene) if name == "fits" else self._judge.prefer(scene)
        own = {name: options[verdict.option], "page_ms": f"{verdict.seconds * 1000:.0f}"}
        return {**self._answering(url, step, verdict), **own}


def _scene(form: html.FormElement) -> Scene:
    document, explanations = form.xpath("string(id('document'))"), []
    for shown in form.xpath(".//*[@class='explanation']"):
        if shown.xpath("mark"):
            document = document or shown.text_content()
            explanations.append(" ".join(shown.xpath("mark[@data-strength > 0]/text()")))
        else:
            explanations.append(str(shown.text_content()))
    return Scene(str(document), explanations, str(form.xpath("string(id('label'))")))
