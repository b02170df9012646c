import json

import numpy as np
import pytest

from modeling.errors import ModelingError
from modeling.ksat import training, tuning
from modeling.ksat.comparison import compare
from modeling.ksat.model import KsatModel
from modeling.ksat.scheme import parse_scheme
from modeling.ksat.settings import Settings
from tests.ksat.reviews import SCHEME, reviews

CORPUS = reviews().assign(split=["train"] * 36 + ["dev"] * 9 + ["test"] * 15)


@pytest.fixture
def trained(encoder_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_FEWEST_STEPS", 15)

    def train(**options):
        settings = Settings(["ksat"], encoder=encoder_folder, tuning_epochs=5, **options)
        scheme = parse_scheme(SCHEME)
        return compare(CORPUS, scheme, settings, with_readings=True, folder=tmp_path)["readings"]

    return train


@pytest.mark.parametrize("options", [{"annotator": "verdict"}, {"fine_tune": True}])
def test_a_reloaded_model_reads_as_it_did_in_training(trained, tmp_path, monkeypatch, options):
    monkeypatch.setattr(
        tuning, "has_bfloat16", lambda device: False
    )  # its rounding would hide faults
    held_out = [each["reading"] for each in trained(**options)]
    folder = tmp_path / "fold-0"
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "weights.safetensors"]
    model = KsatModel.load(folder)
    for before, after in zip(held_out, model.predict(CORPUS["text"][45:].tolist()), strict=True):
        assert after.links == before["links"]
        assert np.array(after.layers) == pytest.approx(np.array(before["layers"]), abs=1e-5)

    [long] = model.predict(["Bus chair. " * 200])
    assert len(long.sentences) == 200 and sum(long.probabilities) == pytest.approx(1, abs=1e-5)
    assert model.predict([]) == []


def test_contributions_equal_asking_again_without_the_part(trained, tmp_path):
    trained()
    # As the first release saved it, with no annotator named.
    saved = tmp_path / "fold-0" / "model.json"
    saved.write_text(saved.read_text().replace('"annotator": "cosine"', '"leaf_probabilities": []'))
    model = KsatModel.load(saved.parent)
    sentences = ["Rain bus.", "Tasty fresh delicious soup."]
    whole, *halves = model.predict([" ".join(sentences), *reversed(sentences)])
    assert (model.outcomes[whole.outcome], whole.present) == ("Fair", [True, False])

    def fall(reading):
        return pytest.approx(whole.probabilities[1] - reading.probabilities[1], abs=1e-3)

    assert whole.sentence_contributions == [fall(each) for each in halves]
    assert whole.sentence_contributions[1] > 0.1
    model.annotator.thresholds[0] = 2  # no cosine reaches it
    [blind] = model.predict([" ".join(sentences)])
    assert whole.concept_contributions[0] == fall(blind)
    assert whole.decisive[0] == (blind.outcome != whole.outcome)


def test_bad_texts_and_bad_files_are_refused(trained, tmp_path):
    trained()
    folder = tmp_path / "fold-0"
    for texts, cause in (("Soup.", "a list of texts"), (["Soup.", " "], "Text 2 is blank")):
        with pytest.raises(ModelingError, match=cause):
            KsatModel.load(folder).predict(texts)
    with pytest.raises(ModelingError, match="folder of one fold"):
        KsatModel.load(tmp_path)
    (folder / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelingError, match="holds no KSAT model"):
        KsatModel.load(folder)
    (folder / "model.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ModelingError, match="it has format 2, and we read format 1"):
        KsatModel.load(folder)
