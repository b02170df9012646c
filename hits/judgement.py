"""How a simulated rater makes up their mind, from what is on the page and nothing else.

They ask how close in meaning a text is to a label, and add personal leanings and noise. The
constants suit cosines from a small sentence encoder, where unrelated phrases score near .05 and
related ones from .25 up. None is fitted to a published result.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Similarity = Callable[[str, str], float]

FITS_ABOVE = 0.15
LENIENCY_SD = 0.04
NOISE_SD = 0.06
SIMILARITY_PER_CONFIDENCE_POINT = 0.07
SECONDS_TO_ANSWER = 3.0
SECONDS_PER_WORD = 0.3
SECONDS_PER_POINT_OF_DOUBT = 0.8


@dataclass(frozen=True)
class Scene:
    """A trial's texts. Those that the page does not show are empty."""

    document: str
    explanations: Sequence[str]
    label: str


@dataclass(frozen=True)
class Verdict:
    option: int
    confidence: int
    seconds: float


class Judge:
    def __init__(self, *, seed: str, similarity: Similarity) -> None:
        self._seed = seed
        self._similarity = similarity
        traits = random.Random(seed)
        self._leniency = traits.gauss(0, LENIENCY_SD)
        self._boldness = traits.gauss(0, 0.4)
        self._slowness = traits.lognormvariate(0, 0.3)
        self._trust = traits.uniform(0.3, 1)

    def verify(self, scene: Scene) -> Verdict:
        """Option 0 is Yes."""
        fit = max(self._fit(text, scene.label) for text in [scene.document, *scene.explanations])
        return self._decide(scene, [fit + self._leniency, FITS_ABOVE])

    def choose_label(self, scene: Scene, labels: Sequence[str]) -> Verdict:
        """With advice they go by the document, and lean towards advice that is well explained."""
        explanation = " ".join(scene.explanations)
        first, second = (scene.document, explanation) if scene.label else (explanation, "")
        scores = [self._fit(first or second or scene.document, label) for label in labels]
        if scene.label in labels:
            support = self._fit(explanation, scene.label)
            scores[labels.index(scene.label)] += self._trust * max(support, NOISE_SD)
        return self._decide(scene, scores)

    def prefer(self, scene: Scene) -> Verdict:
        subject = scene.label or scene.document
        return self._decide(scene, [self._fit(text, subject) for text in scene.explanations])

    def _fit(self, text: str, subject: str) -> float:
        # A reader sees past the glue in "salmon as a(n) food_fish"; an encoder does not.
        words = text.replace(" as a(n) ", " ").replace("_", " ")
        return self._similarity(words, subject) if words and subject else 0.0

    def _decide(self, scene: Scene, scores: list[float]) -> Verdict:
        # Seeded by what is on the page, so an interrupted rater resumes with the same answers.
        chance = random.Random(f"{self._seed} {scene}")
        felt = [score + chance.gauss(0, NOISE_SD / math.sqrt(2)) for score in scores]
        runner_up, best = sorted(felt)[-2:]
        sureness = 2 + (best - runner_up) / SIMILARITY_PER_CONFIDENCE_POINT + self._boldness
        confidence = min(5, max(1, math.floor(sureness)))
        words = " ".join([scene.document, *scene.explanations]).replace("_", " ").split()
        seconds = (
            SECONDS_TO_ANSWER
            + SECONDS_PER_WORD * len(words)
            + SECONDS_PER_POINT_OF_DOUBT * (5 - confidence)
        ) * chance.lognormvariate(math.log(self._slowness), 0.25)
        return Verdict(felt.index(best), confidence, seconds)
