import pytest

from benchmarks.probes import summary, trials
from pyhighlights_core.datasets import builtin

pytestmark = pytest.mark.slow


def test_the_probe_and_the_word_scores_tell_a_model_with_a_planted_shortcut_from_one_without(workspace):
    found = summary(list(trials(builtin("demo"), 3, "linear", workspace, size=600)))
    assert found[["trials", "probe", "words", "cannot_tell"]].to_dict("index") == {
        True: {"trials": 3, "probe": 3, "words": 3, "cannot_tell": 0},
        False: {"trials": 3, "probe": 0, "words": 0, "cannot_tell": 0},
    }
