import pytest

from tests.ksat.reviews import save_encoder


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"), "bert")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STUDYPLATFORM_CACHE", str(tmp_path_factory.getbasetemp() / "ksat-cache"))
