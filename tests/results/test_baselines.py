import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from pyhighlights_core.metrics.scores import highlight_auprc
from pyhighlights_core.models.linear_baseline import linear_baselines
from tests.helpers import corpus_of


@given(st.lists(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([-1.0, 0.0, 0.5, 2.0])), max_size=6), max_size=4))
def test_auprc_is_the_mean_of_each_texts_average_precision(texts):
    masks, scores = ([[word[side] for word in text] for text in texts] for side in (0, 1))
    each = [average_precision_score(*pair) for pair in zip(masks, scores, strict=True) if any(pair[0])]
    found = highlight_auprc(pd.DataFrame({"highlights": [*masks, None], "scores": [*scores, [1.0]]}))
    assert found == (pytest.approx(np.mean(each)) if each else None)


@pytest.mark.slow
def test_the_linear_baseline_learns_many_classes_in_little_memory():
    generator = np.random.default_rng(0)

    def rows(copies):
        noise = generator.integers(5000, size=(500 * copies, 10))
        return [(" ".join(map(word, [10_000 + n % 500, *more])), str(n % 500)) for n, more in enumerate(noise)]

    def word(number):
        return "".join(chr(97 + int(digit)) for digit in str(number))

    corpus = corpus_of(train=rows(3), test=rows(1))
    tracemalloc.start()
    scores = linear_baselines(corpus, corpus.splits["test"].assign(selected=[[]] * 500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores["whole_text"]["accuracy"] > 0.9
    assert peak < 200 * 2**20
