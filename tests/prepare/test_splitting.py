from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.label_sets import label_matrix, set_name
from pyhighlights_core.corpus.parts import join_parts, split_parts
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.splitter import Splitter
from tests.helpers import codes, corpus_of, refused


def rows(**classes):
    return [(f"{name} {number}", name) for name, size in classes.items() for number in range(size)]


def class_counts(corpus):
    return {name: np.bincount(frame["label"][frame["label"] >= 0]).tolist() for name, frame in corpus.splits.items()}


def test_cuts_a_tenth_of_each_class_and_says_so():
    corpus = corpus_of(train=rows(a=180, b=20))
    cut = Splitter().apply(corpus)
    assert class_counts(cut) == {"train": [144, 16], "val": [18, 2], "test": [18, 2]}
    assert cut.receipt.steps[0].notes[0].startswith("Cut 20 validation rows and 20 test rows from training (seed 0)")
    assert Splitter().apply(corpus).fingerprint == cut.fingerprint != Splitter(seed=1).apply(corpus).fingerprint


def test_a_seed_always_cuts_the_same_rows():
    assert Splitter().apply(corpus_of(train=rows(a=10, b=10))).splits["test"]["text"].tolist() == ["a 4", "b 4"]


def test_existing_splits_stay_unless_all_rows_are_split_anew():
    corpus = corpus_of(train=rows(a=50, b=50), test=rows(c=100))
    cut = Splitter().apply(corpus)
    assert list(cut.sizes.items()) == [("train", 90), ("val", 10), ("test", 100)]
    assert cut.splits["test"] is corpus.splits["test"]
    assert Splitter().apply(cut).fingerprint == cut.fingerprint
    anew = Splitter(val=0, test=0.2, resplit=True).apply(cut)
    assert class_counts(anew) == {"train": [40, 40, 80], "test": [10, 10, 20]}


def test_rare_classes_and_unlabelled_rows_stay_in_training():
    cut = Splitter().apply(corpus_of(train=[*rows(a=30, b=30, rare=1), ("who knows", None)]))
    assert class_counts(cut) == {"train": [24, 24, 1], "val": [3, 3], "test": [3, 3]}
    assert codes(cut.receipt.steps[0].notes) == ["splits-cut", "rare-classes", "unlabelled-rows"]
    assert '"rare"' in cut.receipt.steps[0].notes[1]
    assert cut.receipt.steps[0].notes[2].startswith("1 unlabelled row ")


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (4, 4), (3, 1), (5, 2)])
def test_a_tiny_corpus_still_gets_three_splits(sizes):
    cut = Splitter().apply(corpus_of(train=rows(a=sizes[0], b=sizes[1])))
    assert all(cut.sizes.values()) and cut.splits["train"]["label"].nunique() == 2


def test_too_few_groups_get_a_message():
    corpus = corpus_of(group="author", train=[(*row, {"author": row[1]}) for row in rows(a=20, b=20)])
    with refused("too-few-rows", '"author"', "2 sets"):
        Splitter().apply(corpus)


@pytest.mark.parametrize(("classes", "groups"), [(77, 8000), (2, 50), (9, 50), (30, 50)])
def test_shares_hold_with_many_classes_or_few_groups(classes, groups):
    chance = np.random.RandomState(0)
    group = (chance.random_sample(8000) ** 2 * groups).astype(int)
    label = np.where(chance.random_sample(8000) < 0.3, group % classes, chance.randint(classes, size=8000))
    frame = pd.DataFrame({"text": map(str, range(8000)), "label": label, "who": group})
    cuts = [Splitter(group="who", seed=seed).process({"train": frame}) for seed in (0, 1)]
    assert set(cuts[0]["test"]["who"]) != set(cuts[1]["test"]["who"])
    for part in (cut[name] for cut in cuts for name in ("val", "test")):
        assert len(part) == pytest.approx(800, rel=0.15)
        assert part["label"].nunique() == classes


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(
            st.builds(
                "{}{}".format, st.sampled_from(["", " ", "x", "X "]), st.sampled_from(["", *map(str, range(30))])
            ),
            st.sampled_from(["a", "b", "c", None]),
            st.fixed_dictionaries({"author": st.sampled_from(["", "", *"pqrstuvwxyz"])}),
        ),
        min_size=6,
        max_size=50,
    ),
    st.integers(0, 9),
)
def test_no_row_is_lost_and_nothing_that_belongs_together_is_parted(table, seed):
    corpus = corpus_of(group="author", train=table)
    try:
        splits = Splitter(seed=seed).apply(corpus).splits
    except InputError:
        reject()
    assert sorted(text for frame in splits.values() for text in frame["text"]) == sorted(row[0] for row in table)
    for column in ("text", "author"):
        keys = [set(frame[column].map(normalize)) - {""} for frame in splits.values()]
        assert sum(map(len, keys)) == len(set().union(*keys))
    assert set(splits["train"]["label"]) - {UNLABELLED} == set(range(len(corpus.classes)))
    assert all((frame["label"] != UNLABELLED).any() for frame in splits.values())


def pairs(premises=60, authors=False):
    train = [
        (join_parts([f"premise {number}", f"claim {number} {label}"]), label, {"author": f"{number // 2}"})
        for number in range(premises)
        for label in "abc"
    ]
    corpus = corpus_of(train=train + train[:30], group="author" if authors else None)
    return replace(corpus, parts=("Premise", "claim"), is_pair=True)


def splits_per(corpus, key):
    both = pd.concat(frame.assign(split=name) for name, frame in corpus.splits.items())
    return both.groupby(key(both).to_numpy())["split"].nunique().max()


def test_a_pairs_copies_stay_together_and_one_side_does_when_asked():
    def premises(rows):
        return rows["text"].map(lambda text: split_parts(text)[0])

    cut = Splitter().apply(pairs())
    assert splits_per(cut, lambda rows: rows["text"]) == 1 < splits_per(cut, premises)
    cut = Splitter(group="premise").apply(pairs(authors=True))
    assert splits_per(cut, premises) == splits_per(cut, lambda rows: rows["author"]) == 1
    assert (len(cut.splits), cut.parts, cut.is_pair) == (3, ("Premise", "claim"), True)
    with refused("missing-column", "Premise", option="keep_together"):
        Splitter(group="topic").apply(pairs())


@pytest.mark.parametrize("seed", range(3))
def test_each_of_several_labels_is_divided_in_proportion_though_most_sets_are_rare(seed):
    has = np.random.RandomState(seed).random_sample((1000, 30)) < np.geomspace(0.02, 0.3, 30)
    train = [(f"text {row % 950}", set_name(map(str, np.flatnonzero(flags)))) for row, flags in enumerate(has)]
    cut = Splitter(seed=seed).apply(replace(corpus_of(train=[*train, ("blank", None)]), multi_label=True))
    counts = {name: label_matrix(cut, frame["label"].to_numpy()).sum(axis=0) for name, frame in cut.splits.items()}
    for name in ("val", "test"):
        # A split at random would miss by more than two rows a label.
        assert np.abs(counts[name] - sum(counts.values()) / 10).mean() < 0.8
        assert 85 <= cut.sizes[name] <= 115
    assert splits_per(cut, lambda rows: rows["text"]) == 1
    assert codes(cut.receipt.steps[0].notes) == ["splits-cut", "unlabelled-rows"]


def test_a_corpus_without_labels_is_cut_at_random():
    cut = Splitter().apply(corpus_of(train=[(f"text {number % 90}", None) for number in range(100)]))
    assert cut.sizes == {"train": 80, "val": 10, "test": 10}
    assert splits_per(cut, lambda rows: rows["text"]) == 1
    assert codes(cut.receipt.steps[0].notes) == ["splits-cut"]
