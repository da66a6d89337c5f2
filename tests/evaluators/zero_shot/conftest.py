import pytest

from pyhighlights_core.evaluators.zero_shot import nli
from tests.evaluators.zero_shot.models import tiny_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(autouse=True)
def _quick_runs(worker_in_this_process):
    pass


@pytest.fixture
def computed(monkeypatch):
    """Every pair that reaches a model."""
    pairs, batches = [], nli.NliModel.batches
    monkeypatch.setattr(nli.NliModel, "batches", lambda self, some: pairs.extend(some) or batches(self, some))
    return pairs
