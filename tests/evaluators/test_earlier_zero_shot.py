import shutil
from pathlib import Path

import pandas as pd
import pytest

from pyhighlights_core import Workspace, ZeroShotResult, read_predictions


def test_a_run_of_an_earlier_release_is_as_confident_as_its_class_scores(tmp_path):
    root = shutil.copytree(Path(__file__).parents[1] / "stored" / "release-2", tmp_path / "workspace")
    run = Workspace(root).run("sample-nli-MiniLM2-L6-H768-class-names")
    scores = ZeroShotResult(run).scores().max(axis=1).tolist()
    assert pd.read_parquet(run.folder / "predictions-seed=0.parquet")["confidence"].tolist() != pytest.approx(scores)
    assert read_predictions(run)["confidence"].tolist() == pytest.approx(scores)
