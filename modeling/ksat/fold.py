"""Every model of Table 1, on one split."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import Tensor

from modeling.encoder import SentenceEncoder
from modeling.ksat.annotators.base import Annotator
from modeling.ksat.baselines import KAdapter, KnowBert
from modeling.ksat.model import KsatModel, to_json
from modeling.ksat.network import Ksat, Network
from modeling.ksat.scheme import Scheme
from modeling.ksat.settings import ANY_ENCODER, ENCODERS, Settings
from modeling.ksat.training import Inputs, fit, logits_of, with_features
from modeling.ksat.tuning import PostClassifier
from modeling.progress import Progress, portion
from modeling.splits import Split

_FIXED_ALPHAS = {"ksat-alpha-0": 0.0, "ksat-alpha-1": 1.0}
_TFIDF_STRENGTHS = (1, 10)  # of C; the development set chooses


@dataclass(frozen=True)
class AnnotatedCorpus:
    """What all folds share. Nothing in it was fitted to a label."""

    scheme: Scheme
    texts: list[str]
    posts: list[list[str]]
    outcomes: np.ndarray
    annotator: type[Annotator]
    encoder: SentenceEncoder
    states: dict[str, Tensor] = field(default_factory=dict)  # of the frozen encoder, once read


def encoder_of(model: str) -> str | None:
    """The encoder that a fine-tuned baseline names."""
    return model.removeprefix(ANY_ENCODER) if model.startswith(ANY_ENCODER) else ENCODERS.get(model)


class Fold:
    """The encoder is fine-tuned at most once here, and all models that need it share it."""

    def __init__(
        self, corpus: AnnotatedCorpus, split: Split, settings: Settings, device: torch.device
    ) -> None:
        self.corpus, self.split, self.settings, self.device = corpus, split, settings, device
        posts, outcomes = [corpus.posts[row] for row in split.train], corpus.outcomes[split.train]
        self.annotator = corpus.annotator.fit(corpus.scheme, posts, outcomes, corpus.encoder)
        self.annotations = self.annotator.annotate(corpus.posts, corpus.encoder)
        self.ksat: KsatModel | None = None
        self._ksat_inputs: Inputs | None = None
        self._tuned: PostClassifier | None = None
        self._states = dict(corpus.states)

    def probabilities(self, model: str, progress: Progress) -> np.ndarray:
        """Train a model, and give its (test posts, outcomes)."""
        if model == "tree":
            return self._tree()
        if model == "tfidf":
            return self._tfidf()
        if model == "fine-tuned" or encoder_of(model):
            classifier = self._fine_tuned(encoder_of(model), portion(progress, 0, 0.9))
            return classifier.probabilities(self._texts(self.split.test), portion(progress, 0.9, 1))
        known = len(self._states)
        states = self._sentence_states(model, portion(progress, 0, 0.8))
        if len(self._states) > known:
            progress = portion(progress, 0.8, 1)
        features = self.annotator.features(list(self._positions), self.corpus.encoder)
        states = with_features(states, features)
        positions = [torch.tensor([self._positions[s] for s in post]) for post in self.corpus.posts]
        links = [torch.as_tensor(each.links) for each in self.annotations]
        inputs = Inputs(states, positions, links, self.corpus.outcomes, self.device)
        torch.manual_seed(seed := self.settings.seed)
        network = self._network(model, states)
        if isinstance(network, KAdapter):
            first, progress = portion(progress, 0, 0.3), portion(progress, 0.3, 1)
            task = network.knowledge_loss
            fit(network, inputs, self.split, seed=seed, progress=first, pretraining=task)
        fit(network, inputs, self.split, seed=seed, progress=progress)
        if model == "ksat" and isinstance(network, Ksat):
            tuned = self._tuned if self.settings.fine_tune else None
            self.ksat = KsatModel(
                self.corpus.scheme, self.annotator, network, self.corpus.encoder, tuned
            )
            self._ksat_inputs = inputs
        return logits_of(network, inputs, self.split.test).softmax(dim=1).numpy()

    def annotation(self) -> dict[str, Any]:
        """What the annotator chose, and KSAT's α for each layer."""
        layers = self.ksat.network.layers if self.ksat else []
        return {
            "annotator": self.annotator.name,
            **self.annotator.settings(),
            "alphas": [layer.alpha.item() for layer in layers],
        }

    def readings(self) -> list[dict[str, Any]]:
        """KSAT's, of the test posts, as JSON."""
        if not (self.ksat and self._ksat_inputs):
            return []
        rows = self.split.test
        read = self.ksat.read(self.corpus.posts, self.annotations, self._ksat_inputs, rows)
        return [{"row": int(row), **to_json(*each)} for row, each in zip(rows, read, strict=True)]

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Of every distinct sentence, the concepts' descriptions among them."""
        texts = [concept.description for concept in self.corpus.scheme.concepts]
        texts += [sentence for post in self.corpus.posts for sentence in post]
        return {text: number for number, text in enumerate(dict.fromkeys(texts))}

    def _network(self, model: str, states: Tensor) -> Network:
        scheme, (_, depths, width) = self.corpus.scheme, states.shape
        if model == "knowbert":
            return KnowBert(scheme, width)
        if model == "k-adapter":
            return KAdapter(scheme, width, depths)
        return Ksat(
            scheme,
            states[[self._positions[concept.description] for concept in scheme.concepts], -1],
            epsilon=None if model == "ksat-no-bias" else self.settings.epsilon,
            bias_weight=self.settings.bias_weight,
            alpha=_FIXED_ALPHAS.get(model),
        )

    def _sentence_states(self, model: str, progress: Progress) -> Tensor:
        sentences = list(self._positions)
        if self.settings.fine_tune or model == "ksat-fine-tuned":
            kind = "tuned"
        elif model == "k-adapter":
            kind = "frozen"  # the cache lacks the inner layers that adapters read
        else:
            return torch.as_tensor(self.corpus.encoder.encode(sentences))[:, None]
        if kind not in self._states:
            if kind == "tuned":
                reader = self._fine_tuned(None, portion(progress, 0, 0.8))
                progress = portion(progress, 0.8, 1)
            else:
                reader = PostClassifier(self.corpus.encoder.name, 1, self.device)
            self._states[kind] = reader.sentence_states(sentences, progress)
            if kind == "frozen":
                self.corpus.states[kind] = self._states[kind]
        return self._states[kind]

    def _fine_tuned(self, name: str | None, progress: Progress) -> PostClassifier:
        own = name in (None, self.corpus.encoder.name)
        if own and self._tuned:
            return self._tuned
        torch.manual_seed(self.settings.seed)
        outcomes = len(self.corpus.scheme.outcomes)
        classifier = PostClassifier(name or self.corpus.encoder.name, outcomes, self.device)
        classifier.fine_tune(
            self._texts(self.split.train),
            self.corpus.outcomes[self.split.train],
            epochs=self.settings.tuning_epochs,
            seed=self.settings.seed,
            progress=progress,
        )
        if own:
            self._tuned = classifier
        return classifier

    def _tree(self) -> np.ndarray:
        """Eq. 4: the training labels' frequencies at the leaf that a post reaches."""
        scheme, split = self.corpus.scheme, self.split
        leaves = np.array([scheme.leaf_of(each.present) for each in self.annotations])
        # One count is added everywhere, so that no outcome is impossible. Half a count more lets
        # the scheme's own outcome win a tie, as at a leaf that training never reached.
        counts = np.ones((len(scheme.leaves), len(scheme.outcomes)))
        counts[np.arange(len(counts)), [leaf.outcome for leaf in scheme.leaves]] += 0.5
        np.add.at(counts, (leaves[split.train], self.corpus.outcomes[split.train]), 1)
        return (counts / counts.sum(axis=1, keepdims=True))[leaves[split.test]]

    def _tfidf(self) -> np.ndarray:
        split, outcomes = self.split, self.corpus.outcomes
        fitted = [
            make_pipeline(
                # The pattern also matches where there is no word, so a vocabulary always exists.
                TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w\w+|^(?!.*\w\w)"),
                LogisticRegression(C=strength, max_iter=300),
            ).fit(self._texts(split.train), outcomes[split.train])
            for strength in _TFIDF_STRENGTHS
        ]
        held = self._texts(split.development), outcomes[split.development]
        best = max(fitted, key=lambda model: model.score(*held))
        probabilities = np.zeros((len(split.test), len(self.corpus.scheme.outcomes)))
        probabilities[:, best.classes_] = best.predict_proba(self._texts(split.test))
        return probabilities

    def _texts(self, rows: np.ndarray) -> list[str]:
        return [self.corpus.texts[row] for row in rows]
