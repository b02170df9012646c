"""Simulated raters. They read and fill in the real participant pages."""

import random
from collections.abc import Mapping
from itertools import count

import httpx
from lxml import html

from hits.judgement import Judge, Scene, Similarity, Verdict

WRITTEN_ANSWER = "A simulated answer."


class SimulatedRater:
    """`understood` maps comprehension questions to answers: raters cannot read instructions."""

    def __init__(
        self, *, seed: str, similarity: Similarity, understood: Mapping[str, str] | None = None
    ) -> None:
        self._seed = seed
        self._judge = Judge(seed=seed, similarity=similarity)
        self._understood = understood or {}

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
            fields = dict(forms[0].form_values()) | self._fill(forms[0])
            response = browser.post(response.url, data=fields, follow_redirects=True)
        return response

    def _fill(self, form: html.FormElement) -> dict[str, str]:
        if form.get("id") == "consent":
            return {"consent": "yes"}
        answers: dict[str, str] = {}
        verdict = None
        for question in form.xpath("fieldset"):
            name, text = question.xpath("string(.//@name)"), question.xpath("string(legend)")
            options = question.xpath(".//input/@value")
            if name in ("fits", "label", "side"):
                verdict = self._verdict(name, _scene(form), options)
                answers |= {
                    name: options[verdict.option],
                    "page_ms": f"{verdict.seconds * 1000:.0f}",
                }
            elif verdict and question.xpath("*[contains(@class, 'points')]"):
                # Every rating of a trial follows how convincing they found it.
                answers[name] = options[round((verdict.confidence - 1) / 4 * (len(options) - 1))]
            elif options:
                any_option = random.Random(f"{self._seed} {answers} {text}").choice(options)
                answers[name] = self._understood.get(text, any_option)
            else:
                answers[name] = WRITTEN_ANSWER
        return answers

    def _verdict(self, question: str, scene: Scene, options: list[str]) -> Verdict:
        if question == "label":
            return self._judge.choose_label(scene, options)
        return self._judge.verify(scene) if question == "fits" else self._judge.prefer(scene)


def _scene(form: html.FormElement) -> Scene:
    document, explanations = form.xpath("string(id('document'))"), []
    for shown in form.xpath(".//*[@class='explanation']"):
        if shown.xpath("mark"):
            document = document or shown.text_content()
            explanations.append(" ".join(shown.xpath("mark[@data-strength > 0]/text()")))
        else:
            explanations.append(str(shown.text_content()))
    return Scene(str(document), explanations, str(form.xpath("string(id('label'))")))
