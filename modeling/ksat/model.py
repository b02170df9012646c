"""A trained KSAT: it reads new posts, and can be saved and loaded."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from modeling.devices import choose_device, explaining_memory
from modeling.encoder import SentenceEncoder
from modeling.errors import ModelingError
from modeling.ksat.annotators import ANNOTATOR_CLASSES
from modeling.ksat.annotators.base import Annotation, Annotator
from modeling.ksat.contributions import measure_contributions
from modeling.ksat.network import Ksat
from modeling.ksat.readings import Reading
from modeling.ksat.scheme import Scheme, parse_scheme
from modeling.ksat.sentences import sentences_of
from modeling.ksat.training import Inputs, with_features
from modeling.ksat.tuning import PostClassifier
from modeling.model_folder import UNLOADABLE, read_model, write_model
from modeling.progress import Progress, silent

_TUNED, _ANNOTATOR = "tuned.", "annotator."


@dataclass(frozen=True)
class KsatModel:
    scheme: Scheme
    annotator: Annotator
    network: Ksat
    encoder: SentenceEncoder  # frozen: it finds the concepts
    tuned: PostClassifier | None = None  # gives the sentence vectors instead, after fine-tuning

    @property
    def outcomes(self) -> list[str]:
        """The names behind a reading's `outcome` and `probabilities`."""
        return [outcome.name for outcome in self.scheme.outcomes]

    def predict(self, texts: Sequence[str]) -> list[Reading]:
        return [reading for reading, _ in self.with_vectors(texts)]

    def with_vectors(self, texts: Sequence[str]) -> list[tuple[Reading, np.ndarray]]:
        """Each text's reading, and its last CLS and KCLS as (2, width)."""
        if isinstance(texts, str):
            raise ModelingError("predict takes a list of texts. Put a single text in a list.")
        for number, text in enumerate(texts, start=1):
            if not isinstance(text, str) or not text.strip():
                raise ModelingError(f"Text {number} is blank, or not a string.")
        posts = [sentences_of(text) for text in texts]
        if not posts:
            return []
        sentences = [sentence for post in posts for sentence in post]
        with explaining_memory():
            annotations = self.annotator.annotate(posts, self.encoder)
            states = (
                self.tuned.sentence_states(sentences, silent)
                if self.tuned
                else torch.as_tensor(self.encoder.encode(sentences))[:, None]
            )
            lengths = [len(post) for post in posts]
            inputs = Inputs(
                with_features(states, self.annotator.features(sentences, self.encoder)),
                list(torch.arange(len(sentences)).split(lengths)),
                [torch.as_tensor(each.links) for each in annotations],
                np.zeros(len(posts), dtype=int),  # unknown, and never read
                self.network.cls.device,
            )
            return list(self.read(posts, annotations, inputs, np.arange(len(posts))))

    @torch.no_grad()
    def read(
        self,
        posts: Sequence[list[str]],
        annotations: Sequence[Annotation],
        inputs: Inputs,
        rows: np.ndarray,
    ) -> Iterator[tuple[Reading, np.ndarray]]:
        """As `with_vectors`, for those rows of posts that are already annotated and embedded."""
        network, remaining = self.network.eval(), iter(rows.tolist())
        for batch in inputs.in_order(rows):
            outputs = network.through_layers(batch)
            layers = torch.stack([each.log_probabilities for each in outputs], dim=1).exp().tolist()
            biases = torch.stack([each.bias for each in outputs], dim=1).tolist()
            final = network.combined(outputs).exp().tolist()
            shares = network.knowledge_share(outputs).tolist()
            vectors = torch.stack([outputs[-1].cls, outputs[-1].kcls], dim=1).cpu().numpy()
            for *scores, pair in zip(layers, biases, final, shares, vectors, strict=True):
                found = annotations[row := next(remaining)]
                states = inputs.states[inputs.sentences[row]].to(inputs.device)
                measured = asdict(measure_contributions(network, states, found))
                annotation = (found.links, found.cosines.round(4), found.evidence)
                lists = (each.tolist() for each in annotation)
                yield Reading(posts[row], *lists, *scores, **measured), pair

    def save(self, folder: Path | str) -> None:
        """Of the encoder, only its name is kept, and the weights that fine-tuning changed."""
        tensors = dict(self.network.state_dict())
        if self.tuned:
            tensors |= {_TUNED + name: value for name, value in _trained(self.tuned).items()}
        for name, array in self.annotator.arrays().items():
            tensors[_ANNOTATOR + name] = torch.as_tensor(array)
        settings = {
            "model": "ksat",
            "scheme": self.scheme.source,
            "encoder": self.encoder.name,
            "fine_tuned": self.tuned is not None,
            "annotator": self.annotator.name,
            **self.annotator.settings(),
            "epsilon": self.network.epsilon,
            "bias_weight": self.network.bias_weight,
            "fixed_alpha": self.network.layers[0].fixed_alpha,
        }
        write_model(Path(folder), settings, tensors)

    @classmethod
    def load(cls, folder: Path | str, *, device: str = "auto") -> "KsatModel":
        folder, target = Path(folder), choose_device(device)
        try:
            settings, tensors = read_model(folder)
            if settings["model"] != "ksat":
                raise ValueError(f"its model is {settings['model']}")
            scheme = parse_scheme(settings["scheme"])
            own = [name for name in tensors if name.startswith(_ANNOTATOR)]
            arrays = {name.removeprefix(_ANNOTATOR): tensors.pop(name).numpy() for name in own}
            # The first release had only the cosine, and did not name it.
            kind = ANNOTATOR_CLASSES[settings.get("annotator", "cosine")]
            annotator = kind.restore(scheme, settings, arrays)
            tuned = None
            if settings["fine_tuned"]:
                tuned = PostClassifier(settings["encoder"], len(scheme.outcomes), target)
                weights = {name: tensors.pop(_TUNED + name) for name in _trained(tuned)}
                tuned.load_state_dict(weights, strict=False)
            network = Ksat(
                scheme,
                torch.zeros(len(scheme.concepts), len(tensors["cls"])),
                epsilon=settings["epsilon"],
                bias_weight=settings["bias_weight"],
                alpha=settings["fixed_alpha"],
            )
            network.load_state_dict(tensors)
            encoder = SentenceEncoder(settings["encoder"])
        except UNLOADABLE as error:
            raise ModelingError(
                f"{folder} holds no KSAT model that can be loaded ({error}). "
                "Give the folder of one fold, such as fold-0, or train again."
            ) from error
        return cls(scheme, annotator, network.to(target), encoder, tuned)


def to_json(reading: Reading, vectors: np.ndarray) -> dict[str, Any]:
    """The vectors become base64 of float16."""
    packed = b64encode(vectors.astype("<f2").tobytes()).decode()
    return {"reading": asdict(reading), "vectors": packed}


def read_plain(*, folder: str, text: str, progress: Progress) -> dict[str, Any]:
    """One text's reading, for a caller in another process."""
    return to_json(*KsatModel.load(folder, device="cpu").with_vectors([text])[0])


def _trained(tuned: PostClassifier) -> dict[str, Tensor]:
    return {name: value for name, value in tuned.named_parameters() if value.requires_grad}
