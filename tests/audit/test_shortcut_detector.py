from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from benchmarks import shortcut_corpora as generated
from pyhighlights_core.audit.shortcuts import ShortcutDetector, ablated
from pyhighlights_core.audit.shortcuts.permutations import block_permutations
from pyhighlights_core.audit.shortcuts.statistics import g_statistic, null_distribution, score
from pyhighlights_core.datasets import ToyLoader
from pyhighlights_core.errors import InputError
from tests.helpers import refused

ROWS = st.lists(st.tuples(st.lists(st.sampled_from("abc"), max_size=7), st.integers(0, 25)), min_size=1, max_size=30)


def toy(*triggers):
    return ToyLoader(sizes={"train": 400}, triggers=triggers).read()["train"]


@pytest.mark.slow
@given(ROWS, st.integers(1, 3))
def test_report_agrees_with_counting_by_hand(rows, min_support):
    frame = pd.DataFrame(rows, columns=["tokens", "label"])
    texts = ["".join(tokens) for tokens in frame["tokens"]]
    grams = {text[at : at + width] for text in texts for at in range(len(text)) for width in range(1, 5)}
    expected = {gram: [gram in text for text in texts] for gram in grams}
    expected = {gram: holds for gram, holds in expected.items() if sum(holds) >= min_support}
    for cut in sorted(set(map(len, texts)))[1:]:
        expected[f"length >= {cut}"] = [len(text) >= cut for text in texts]

    report = ShortcutDetector(min_support=min_support, permutations=2).report(frame)

    assert sorted(report["feature"]) == sorted(expected)
    assert report["accuracy"].is_monotonic_decreasing
    for row in report.head(4).itertuples():
        holds = np.array(expected[row.feature])
        right = sum(max(Counter(frame["label"][side]).values(), default=0) for side in (holds, ~holds))
        assert (row.support, row.accuracy) == (holds.sum(), pytest.approx(right / len(frame)))
        assert row.mutual_information == pytest.approx(mutual_info_score(frame["label"], holds), abs=1e-9)


def test_g_is_the_likelihood_ratio_and_one_sided():
    expected = chi2_contingency([[45, 58], [135, 5762]], correction=False, lambda_="log-likelihood").statistic
    assert g_statistic(45, 103, 180, 6000) == pytest.approx(expected)
    assert g_statistic(58, 103, 5820, 6000) == 0


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_the_fast_control_is_the_best_score_of_each_shuffle(classes):
    random = np.random.default_rng(0)
    matrix = sparse.csr_array(random.random((600, 80)) < np.geomspace(0.01, 0.9, 80)).astype(np.float32)
    batches = list(block_permutations(random.integers(classes, size=600), np.arange(600) // 3, 40, seed=0))
    assert null_distribution(matrix, batches).tolist() == [
        score(matrix, labels).g.max() for labels in np.vstack(batches)
    ]


def test_shuffles_keep_a_block_of_one_class_whole():
    blocks = np.repeat(np.arange(30), np.arange(1, 31))
    shuffled = np.vstack(list(block_permutations(blocks % 2, blocks, 20, seed=0)))
    assert (pd.DataFrame(shuffled.T).groupby(blocks).nunique() == 1).all(axis=None)
    assert len(np.unique(shuffled, axis=0)) == 20


def test_columns_and_names_on_a_bare_frame():
    frame = pd.DataFrame({"words": [["ab", "c"], ["a", "bc"]], "y": ["yes", "no"]}, index=[7, 7])
    report = ShortcutDetector(tokens="words", label="y", min_support=1).report(frame)
    assert list(report.columns[:6]) == ["feature", "support", "accuracy", "permuted", "mutual_information", "baseline"]
    assert report.set_index("feature")["label"][["('ab', 'c')", "('a', 'bc')"]].tolist() == ["yes", "no"]
    assert "ab c" in set(ShortcutDetector(4, " ", "words", "y", min_support=1).report(frame)["feature"])
    assert ShortcutDetector(tokens="words", label="y").report(frame).empty


def test_the_gate_passes_patterns_of_one_width():
    frame = toy("aa", "bc")
    assert ShortcutDetector().report(frame)["accuracy"][0] == 1
    assert ShortcutDetector().check(frame)["accuracy"][0] < 0.62


def test_the_gate_names_the_width_of_the_hole():
    with refused("shortcut-remains", "margin", "width of the hole", "2 in class 0 and 3 in class 1"):
        ShortcutDetector().check(toy("aa", "bcd"))


def test_the_gate_names_a_leftover_and_a_class_without_highlights():
    frame = toy("aa", "bc")
    ends = [[*tokens[:-1], "XY"[label]] for tokens, label in zip(frame["tokens"], frame["label"], strict=True)]
    with pytest.raises(InputError, match=r'outside the highlights predicts it: "[XY]"'):
        ShortcutDetector().check(frame.assign(tokens=ends))
    highlights = [
        [highlighted * label for highlighted in row]
        for row, label in zip(frame["highlights"], frame["label"], strict=True)
    ]
    with refused("shortcut-remains", "Having a hole at all"):
        ShortcutDetector().check(frame.assign(highlights=highlights))


def test_the_gate_sees_a_cue_for_a_rare_class():
    frame = generated.rare_cue(0).splits["train"]
    frame = frame.assign(highlights=[[1] + [0] * (len(tokens) - 1) for tokens in frame["tokens"]])
    with refused("shortcut-remains", "class 1 ", "times as likely", f'predicts it: "{generated.CUE}"'):
        ShortcutDetector(separator=" ").check(frame)


def test_tokens_must_be_strings():
    with refused("wrong-type", "tokens"):
        ShortcutDetector().report(pd.DataFrame({"tokens": [[1], 2], "label": [0, 1]}))


def test_ablation_keeps_lengths_and_its_input():
    frame = pd.DataFrame({"tokens": [["the", "quick", "fox"]], "highlights": [[0, 1, 0]]})
    assert ablated(frame, separator=" ")["text"].tolist() == ["the ▮ fox"]
    assert frame["tokens"][0] == ["the", "quick", "fox"]


@pytest.mark.parametrize(
    ("columns", "code", "facts"),
    [
        ({"tokens": [["a"]], "label": [0], "highlights": [None]}, "no-highlights", ["report"]),
        ({"tokens": [["a"]], "label": [0], "highlights": [[0, 1]]}, "invalid-highlights", ["1 token, but 2"]),
        ({"text": ["a"], "label": [0]}, "missing-column", ['"tokens"']),
        ({"tokens": [], "label": []}, "no-labels", []),
    ],
)
def test_bad_frames_are_refused(columns, code, facts):
    with refused(code, *facts):
        ShortcutDetector().check(pd.DataFrame(columns))
