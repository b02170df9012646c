import pytest

from tests.attribution.planted import save_classifier


@pytest.fixture(scope="session")
def planted_folder(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("planted"))
