import numpy as np
import pandas as pd
import pytest

from modeling.classifier import Classifier
from modeling.crossfit import cross_fit


def test_small_corpus_trains_keeps_duplicates_together_and_reloads(tmp_path):
    random = np.random.default_rng(0)
    topics = {
        "pets": "dog horse puppy rabbit kitten parrot",
        "food": "bread soup butter cheese rice pasta",
    }
    rows = [
        (" ".join(random.choice(words.split(), 7)), label)
        for label, words in topics.items()
        for _ in range(30)
    ]
    rows += [(text.upper() + " ", label) for text, label in rows]
    corpus = pd.DataFrame(rows, columns=["text", "label"])
    for model, fit in cross_fit(corpus, folds=2, folder=tmp_path).items():
        assert fit.folds[:60] == fit.folds[60:]
        assert min(fit.scores) > 0.9
        assert np.median([reading.probability for reading in fit.readings]) > 0.9
        saved = Classifier.load(tmp_path / model / f"fold-{fit.folds[0]}")
        again, unseen, blank = saved.predict([rows[0][0], "hamster and cat", "?"])
        assert again.probability == pytest.approx(fit.readings[0].probability, abs=1e-4)
        assert unseen.label == "pets"
        assert blank.tokens == ()
