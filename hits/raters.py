"""Simulated raters. They read the real participant pages, and know nothing else.

A rater asks how close in meaning the descriptor is to the topic, and adds a personal leniency
and some noise. The constants suit cosines from a small sentence encoder, where unrelated
phrases score near .05 and related ones from .25 up. None is fitted to a published result.
"""

import math
import random
from collections.abc import Callable
from urllib.parse import urljoin

import httpx
from lxml import html

Similarity = Callable[[str, str], float]

FITS_ABOVE = 0.15
LENIENCY_SD = 0.04
NOISE_SD = 0.06
SIMILARITY_PER_CONFIDENCE_POINT = 0.07
SECONDS_TO_ANSWER = 3.0
SECONDS_PER_WORD = 0.3
SECONDS_PER_POINT_OF_DOUBT = 0.8


class SimulatedRater:
    def __init__(self, *, seed: str, similarity: Similarity) -> None:
        self._seed = seed
        self._similarity = similarity
        traits = random.Random(seed)
        self._leniency = traits.gauss(0, LENIENCY_SD)
        self._boldness = traits.gauss(0, 0.4)
        self._slowness = traits.lognormvariate(0, 0.3)

    def judge(self, descriptor: str, topic: str) -> tuple[bool, int, float]:
        """Whether the topic fits, confidence from 1 to 5, and the seconds taken."""
        # Seeded by what is on the page, so an interrupted rater resumes with the same answers.
        chance = random.Random(f"{self._seed} {descriptor} {topic}")
        words = descriptor.replace("_", " ")
        fit = self._similarity(words, topic)
        evidence = fit - FITS_ABOVE + self._leniency + chance.gauss(0, NOISE_SD)
        sureness = 2 + abs(evidence) / SIMILARITY_PER_CONFIDENCE_POINT + self._boldness
        confidence = min(5, max(1, math.floor(sureness)))
        seconds = (
            SECONDS_TO_ANSWER
            + SECONDS_PER_WORD * len(words.split())
            + SECONDS_PER_POINT_OF_DOUBT * (5 - confidence)
        )
        return evidence > 0, confidence, seconds * self._slowness * chance.lognormvariate(0, 0.25)

    def take_part(self, browser: httpx.Client, link: str) -> str | None:
        """Follow a study's link to its end. Returns the completion code, if given a place."""
        response = browser.get(link, follow_redirects=True)
        while True:
            page = html.fromstring(response.raise_for_status().text)
            if code := _text(page, "completion-code"):
                return code
            if not page.forms:
                return None
            form = page.forms[0]
            response = browser.post(
                urljoin(str(response.url), form.action or ""),
                data=dict(form.form_values()) | self._choices(page),
                follow_redirects=True,
            )

    def _choices(self, page: html.HtmlElement) -> dict[str, str]:
        if not (topic := _text(page, "topic")):
            return {"consent": "yes"}
        fits, confidence, seconds = self.judge(_text(page, "descriptor"), topic)
        return {
            "fits": "yes" if fits else "no",
            "confidence": str(confidence),
            "page_ms": str(round(seconds * 1000)),
        }


def _text(page: html.HtmlElement, element_id: str) -> str:
    return str(page.xpath("normalize-space(id($id))", id=element_id))
