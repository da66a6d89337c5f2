import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.labels import clusters, features, judging, models, vectors
from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate, are_sure, trust_in
from pyhighlights_core.audit.labels.scores import NotScored, score_labels, scores_from
from pyhighlights_core.audit.labels.vectors import vectors_cache, vectors_of
from pyhighlights_core.audit.near import paraphrases
from pyhighlights_core.audit.near.check import NearSettings, check_near_duplicates
from pyhighlights_core.corpus.corpus import UNLABELLED
from tests.helpers import corpus_of

WORDS = ["".join(random.Random(seed).choices("bcdfghklmnprstaeiou", k=5)) for seed in range(300)]


def generated(number, classes="abc", cues=3, honest=1.0, seed=0):
    """Each text has `cues` words that are of its class with chance `honest`, and else of any."""
    draw = random.Random(seed)

    def cue(label):
        return WORDS[3 * classes.index(label if draw.random() < honest else draw.choice(classes)) + draw.randrange(3)]

    return [
        (" ".join([cue(label) for _ in range(cues)] + draw.choices(WORDS[100:], k=5)), label)
        for label in draw.choices(classes, k=number)
    ]


def flipped(rows, share, classes="abc", always_the_next=False):
    """The first rows get another label."""
    draw, wrong = random.Random(1), round(share * len(rows))
    steps = [1 if always_the_next else draw.randrange(1, len(classes)) for _ in range(wrong)]
    changed = zip(rows, steps, strict=False)
    return [(row[0], classes[(classes.index(row[1]) + step) % len(classes)]) for row, step in changed] + rows[wrong:]


def scored(rows, **options):
    return score_labels(index_of(corpus_of(train=rows, **options)))


def cases_of(rows, **options):
    index = index_of(corpus_of(train=rows, **options))
    return Cases(index, near_clusters(index))


def with_variants(rows):
    return [(text + end, *rest) for end in ("", " !", " ok", " ok ?") for text, *rest in rows]


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """ "large" takes the path of a large corpus: folds, words alone, and a blend fitted on the first blocks."""
    if request.param == "large":
        monkeypatch.setattr(models, "EXACT_TEXTS", 0)
        monkeypatch.setattr(models, "BLOCK_CELLS", 200)
        monkeypatch.setattr(features, "_CHARACTERS_IN_ALL", 0)
        monkeypatch.setattr(judging, "_SAMPLE_CASES", 300)


@pytest.mark.parametrize(("share", "always_the_next"), [(0.05, False), (0.2, True), (0.4, False)])
def test_planted_errors_are_flagged_corrected_and_counted(size, share, always_the_next):
    rows, wrong = generated(500), round(500 * share)
    found = scored(flipped(rows, share, always_the_next=always_the_next))
    hits = found.flagged[found.flagged < wrong]
    assert len(hits) >= 0.85 * max(wrong, len(found.flagged))
    assert np.mean([rows[row][1] == "abc"[found.suggested[row]] for row in hits]) > 0.9
    assert share / 3 < found.estimate.low <= share <= found.estimate.high < share + 0.12
    assert (np.diff(found.scores[found.flagged]) >= 0).all()


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_errors_that_all_go_from_one_class_to_another_are_found(classes):
    rows = [(f"{label * 5} {text}", label) for text, label in generated(600, classes, cues=0)]
    wrong = [row for row in range(200) if rows[row][1] == "b"]
    found = scored([(text, "a" if row in wrong else label) for row, (text, label) in enumerate(rows)])
    assert sorted(found.flagged) == wrong
    assert 0.05 < found.estimate.low < len(wrong) / 600 < found.estimate.high


@pytest.mark.parametrize(("classes", "honest"), [("ab", 0.4), ("abc", 0.4), ("abcdefgh", 0.5)])
def test_a_hard_task_with_right_labels_is_not_called_noisy(classes, honest):
    found = scored(generated(700, classes, honest=honest))
    assert found.is_predictable and found.accuracy < 0.8
    assert found.estimate.low < 0.02 < found.estimate.high


def test_labels_that_mean_nothing_are_unpredictable(size):
    for classes in ("ab", "a" * 20 + "b", "abcdefghijklmnopqrst"):
        found = scored(generated(300, classes, cues=0))
        assert (found.is_predictable, found.estimate, len(found.flagged)) == (False, None, 0)


def test_a_rare_class_that_is_never_the_likeliest_is_still_predictable():
    draw = random.Random(0)
    rows = [(text, "x" if label == "a" and draw.random() < 0.3 else "y") for text, label in generated(600)]
    assert scored(rows).is_predictable


@pytest.mark.parametrize("group", [None, "author"])
def test_row_order_and_splits_change_nothing(size, group):
    rows = flipped(generated(130), 0.1)
    rows += [(text.upper(), label) for text, label in rows[:20]] + [(text, "a") for text, _ in rows[15:25]]
    rows = [(*row, {"author": str(place % 17 or "")}) for place, row in enumerate([*rows, ("", "a"), ("word", None)])]
    first = scored(rows, group=group)

    @settings(max_examples=3, phases=[Phase.generate])
    @given(st.integers(1, 100))
    def check(cut):
        order = np.random.default_rng(cut).permutation(len(rows))
        mixed = [rows[place] for place in order]
        other = score_labels(index_of(corpus_of(group=group, train=mixed[cut:], test=mixed[:cut])))
        order = np.roll(order, -cut)
        for name in ("scores", "suggested", "confidences", "predicted"):
            np.testing.assert_array_equal(getattr(other, name), getattr(first, name)[order])
        listed = [
            [(rows[row][0].lower(), rows[row][1]) for row in one] for one in (order[other.flagged], first.flagged)
        ]
        assert listed[0] == listed[1] == list(dict.fromkeys(listed[1])) != []
        assert (other.estimate, other.accuracy) == (first.estimate, first.accuracy)

    check()
    assert np.isnan(first.scores[-2:]).all() and (first.suggested[-2:] == UNLABELLED).all()


def test_copies_count_as_rows_but_do_not_vouch(size):
    rows = flipped(generated(300), 0.02)
    alone, copied = scored(rows), scored(rows + [(f" {rows[0][0].title()}", rows[0][1])] * 100)
    assert 0 in copied.flagged and copied.flagged.max() < 300
    assert set(copied.scores[300:]) == {alone.scores[0]}
    assert copied.estimate.share > 0.15 > alone.estimate.high


def test_near_duplicates_do_not_vouch(size):
    short = [
        (" ".join(text.split()[: 2 + place % 4]), label) for place, (text, label) in enumerate(generated(110, cues=0))
    ]
    assert not scored(with_variants(short)).is_predictable
    found = scored(with_variants(flipped(generated(110), 0.2)))
    assert found.estimate.low < 0.2 < found.estimate.high
    assert np.mean(found.flagged % 110 < 22) > 0.8 < len(found.flagged) / 88


@pytest.mark.parametrize("few", [0, 1_000])
def test_clusters_are_capped_and_go_by_neither_order_nor_threshold(few, monkeypatch):
    monkeypatch.setattr(clusters, "_FEW_TEXTS", few)
    stem = " ".join(WORDS[:8])
    template = [(f"{stem} {word}", "a") for word in WORDS[100:140]]
    rows = [*with_variants(generated(10)), *template, (f"{template[0][0]} !", "a"), *generated(10, seed=1)]
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(rows))
        corpus = corpus_of(train=[rows[place] for place in order])
        check_near_duplicates(corpus, NearSettings(0.7 + seed / 7))
        found = near_clusters(index_of(corpus), corpus)[np.argsort(order)]
        first = np.array([np.flatnonzero(found == one)[0] for one in found])
        assert first.tolist() == [*list(range(10)) * 4, *range(40, 80), 40, *range(81, 91)]


def test_a_model_is_believed_no_further_than_it_is_right():
    labels = np.arange(300) % 3
    sure_of_itself = np.eye(3)[labels] * 0.85 + 0.05
    assert trust_in(sure_of_itself, labels, False) == pytest.approx(0.81)
    assert trust_in(sure_of_itself, np.where(np.arange(300) < 180, (labels + 1) % 3, labels), False) < 0.2
    chances = np.array([0.55, 0.7, 0.9, 0.99])
    assert [are_sure(chances, Estimate(0.2, low, 0.4)).sum() for low in (0.2, 0.08, 0)] == [3, 2, 1]


def test_no_model_sees_the_labels_of_a_group_that_it_scores(size):
    def held_out(label_of_own):
        rows = [(*row, {"author": str(place % 20)}) for place, row in enumerate(generated(150))]
        rows += [(f"{text} yours zygmunt", label_of_own, {"author": "zygmunt"}) for text, _ in generated(15, seed=1)]
        # A text that all authors use must not tie them into one group.
        rows += [(*rows[0][:2], {"author": str(author)}) for author in ["zygmunt", *range(20)]]
        cases = cases_of(rows, group="author")
        points = np.random.default_rng(0).normal(size=(len(cases.keys), 4)).astype(np.float32)
        blocks, found = zip(*models.held_out_scores(cases, points), strict=True)
        return np.hstack(found)[:, np.argsort(np.concatenate(blocks))[cases.of_row]]

    moved = np.abs(held_out("a") - held_out("b")).max(axis=(0, 2))
    assert moved[150:166].max() < 1e-3 < np.median(moved[:150])


def test_the_closed_form_equals_fitting_again_without_the_group_and_its_near_duplicates():
    rows = generated(20) + generated(20)[:3] + [(f"{text} ok", label) for text, label in generated(20)[2:8]]
    rows = [(*row, {"author": str(place % 4 or "")}) for place, row in enumerate(rows)]
    rows[7] = (*rows[7][:2], {"author": "alone"})
    cases = cases_of(rows, group="author")
    assert cases.clusters.max() == 19
    points, targets = np.random.default_rng(0).normal(size=(26, 6)), cases.targets().toarray()
    found, kernel = models.leave_out_ridge(points @ points.T, 2, cases), points @ points.T + models._INTERCEPT
    for case, text in enumerate(cases.texts):
        seen = np.flatnonzero(~np.isin(cases.clusters, cases.clusters[cases.texts[cases.units == cases.units[case]]]))
        dual = np.linalg.solve(kernel[np.ix_(seen, seen)] + 2 * np.eye(len(seen)), targets[seen])
        assert found[case] == pytest.approx(kernel[text, seen] @ dual, abs=1e-5)


def test_chinese_is_scored_by_its_characters():
    draw, cues = random.Random(0), {"a": ["好吃", "很快", "满意"], "b": ["难吃", "太慢", "失望"]}
    rows = [
        ("".join(draw.choices(cues[label], k=2) + draw.choices("的了是我饭菜送餐店家份汤", k=6)), label)
        for label in draw.choices("ab", k=200)
    ]
    assert set(scored(flipped(rows, 0.05, "ab"), tokenizer="characters").flagged) == set(range(10))


@pytest.mark.filterwarnings("error")
def test_texts_with_nothing_in_common_get_finite_scores(size):
    lone = [(chr(0x4E00 + place), "ab"[place % 2]) for place in range(110)]
    small_classes = [(text, str(place % 50)) for place, (text, _) in enumerate(generated(200, cues=0))]
    for rows in (lone, small_classes):
        found = scored(rows)
        assert np.isfinite(found.scores).all() and not found.is_predictable


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("too-few-texts", generated(99) * 2),
        ("too-few-texts", with_variants(generated(99))),
        ("too-few-texts", [("no label", None)]),
        ("one-class", generated(120, "a")),
        ("too-many-classes", [(text, text) for text, _ in generated(1_001)]),
        ("too-many-classes", [(text, text) for text, _ in generated(120)]),
        ("one-group", [(*row, {"g": group}) for row in generated(120) for group in "xy"]),
        ("one-group", [(*row, {"g": "x"}) for row in generated(120)]),
    ],
)
def test_what_cannot_be_scored_says_why(code, rows):
    with pytest.raises(NotScored) as caught:
        scored(rows, group="g" if code == "one-group" else None)
    assert caught.value.code == code


def test_own_probabilities_are_judged_as_they_are():
    rows = generated(200)
    probabilities = np.eye(3)[["abc".index(label) for _, label in rows]]
    found = scores_from(index_of(corpus_of(train=flipped(rows, 0.1))), probabilities)
    assert set(found.flagged) == set(range(20)) and found.accuracy == 0.9
    assert found.confidences[:20] == pytest.approx(1, abs=1e-4)
    assert found.estimate.low < 0.1 < found.estimate.high
    assert not scores_from(index_of(corpus_of(train=rows)), probabilities[::-1]).is_predictable


@pytest.fixture
def encoded(monkeypatch):
    """The texts that a mock encoder was given. It knows each generated text's class, which no n-gram tells."""
    classes, asked = dict(generated(200, cues=0)), []

    def encode(texts, encoder, *_):
        asked.extend(texts)
        noise = np.array([[random.Random(text + str(axis)).gauss(0, 0.1) for axis in range(3)] for text in texts])
        return np.eye(3)[["abc".index(classes.get(text, "a")) for text in texts]] + noise

    monkeypatch.setattr(paraphrases, "encode", encode)
    return asked


def test_an_encoder_finds_what_words_cannot(size, encoded):
    index = index_of(corpus_of(train=flipped(generated(200, cues=0), 0.1)))
    assert not score_labels(index).is_predictable
    assert set(score_labels(index, "mock").flagged) == set(range(20))


def test_vectors_are_kept_by_text_and_revision_and_survive_damage(encoded, tmp_path, monkeypatch):
    cache, revisions = vectors_cache(tmp_path), {"mock": "first"}
    monkeypatch.setattr(vectors, "model_identity", revisions.get)
    first = vectors_of(["one", "two"], "mock", cache)
    np.testing.assert_array_equal(vectors_of(["two", "three", "one"], "mock", cache)[[2, 0]], first)
    revisions["mock"] = "second"
    vectors_of(["one"], "mock", cache)
    assert encoded == ["one", "two", "three", "one"]
    cache.path.write_bytes(b"damaged" * 100)
    np.testing.assert_array_equal(vectors_of(["one", "two"], "mock", cache), first)
