"""Simulated raters for a study, and a browser for them that reaches only this site."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import httpx
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.models import Study
from hits.judgement import Similarity
from hits.raters import SimulatedRater


@dataclass(frozen=True)
class Crowd:
    study: Study
    site: httpx.Client
    similarity: Similarity

    def rater(self, number: int) -> SimulatedRater:
        """The same number gives the same rater."""
        design = self.study.design
        return SimulatedRater(
            seed=f"{design.seed} {number}",
            similarity=self.similarity,
            understood={question.text: question.answer for question in design.comprehension},
        )


@contextmanager
def simulated_crowd(study: Study) -> Iterator[Crowd]:
    if not study.simulated:
        raise Refused("Simulated raters only take part in rehearsals.")
    site = httpx.Client(
        transport=httpx.WSGITransport(WSGIHandler()),
        base_url=settings.PUBLIC_URL or "http://localhost",
    )
    with site, TorchProcess() as child:

        @cache
        def similarity(first: str, second: str) -> float:
            return float(child.call("similarity", first=first, second=second))

        yield Crowd(study, site, similarity)
