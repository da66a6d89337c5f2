import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from pyhighlights_core.metrics.calibration import ScoreCounts, ece_bounds_by_chance
from pyhighlights_core.results import calibration as words
from pyhighlights_core.results.calibration import measure_calibration, run_calibration
from tests.helpers import corpus_of, refused, stored_run

CASES = st.lists(st.tuples(st.integers(0, 1), st.integers(1, 99).map(lambda n: n / 100)), min_size=2, max_size=40)


def test_the_figures_worked_out_by_hand():
    found = measure_calibration([0, 1, 1, 1], [0.15, 0.15, 0.85, 0.85]).metrics
    assert [found[name] for name in ("ece", "ece_equal_mass", "brier", "roc_auc")] == pytest.approx(
        [0.25, 0.25, 0.1975, 5 / 6]
    )


def test_bins_by_width_and_by_mass_differ_and_hold_the_ends():
    crowded = measure_calibration([1, 0] * 5, np.linspace(0.5, 0.59, 10)).metrics
    assert (crowded["ece"], crowded["ece_equal_mass"]) == pytest.approx((0.045, 0.505))
    ends = measure_calibration([1, 0, 1], [0, 1, 0.9])
    assert ends.reliability()["rows"].tolist() == [1, 2]
    json.dumps(ends.to_dict(), allow_nan=False)


@pytest.mark.slow
@given(CASES)
def test_metrics_agree_with_scikit_learn(cases):
    labels, scores = map(np.array, zip(*cases, strict=True))
    assume(len(set(labels)) == 2)
    calibration = measure_calibration(labels, scores, threshold=0.4)
    expected = {
        "brier": metrics.brier_score_loss(labels, scores),
        "log_loss": metrics.log_loss(labels, scores),
        "roc_auc": metrics.roc_auc_score(labels, scores),
        "accuracy": metrics.accuracy_score(labels, scores >= 0.4),
        "tpr": metrics.recall_score(labels, scores >= 0.4),
    }
    assert {name: calibration.metrics[name] for name in expected} == pytest.approx(expected)
    assert metrics.auc(*calibration.tally.roc().to_numpy().T) == pytest.approx(expected["roc_auc"])
    assert measure_calibration(labels[::-1], scores[::-1], threshold=0.4).metrics == calibration.metrics


@pytest.mark.slow
@given(CASES, st.sampled_from([0.2, 1, 5]))
def test_no_threshold_is_cheaper_than_the_fitted_one(cases, miss):
    labels, scores = map(np.array, zip(*cases, strict=True))
    assume(len(set(labels)) == 2)

    def cost(threshold):
        return ((scores >= threshold) & (labels == 0)).sum() + miss * ((scores < threshold) & (labels == 1)).sum()

    fitted = measure_calibration(labels, scores).tally.cheapest_threshold(1, miss)
    assert cost(fitted) == pytest.approx(min(map(cost, [*scores, 1])))


@pytest.mark.slow
def test_the_verdict_tells_true_scores_from_inflated_flat_and_few_ones():
    generator = np.random.default_rng(0)
    scores = generator.random(3000)
    labels = generator.random(3000) < scores
    true = measure_calibration(labels, scores)
    assert "can be taken" in words.verdict(true)
    low, high = true.intervals["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * (0.75 * 0.25 / 3000) ** 0.5, rel=0.2)
    assert "Do not take" in words.verdict(measure_calibration(labels, scores**0.4))
    assert "do not tell" in words.verdict(measure_calibration(labels, np.full(3000, 0.5)))
    assert "too early" in words.verdict(measure_calibration(labels[:20], scores[:20]))


def test_few_rows_get_figures_but_no_verdict_and_no_interval_is_a_point():
    few = measure_calibration([0, 0, 1, 1], [0.01, 0.02, 0.03, 0.04])
    assert words.verdict(few).startswith("Too few rows") and words.cell(few, "roc_auc") == "1.000"
    backwards = measure_calibration([1, 0] * 20, [0.1, 0.8] * 20)
    assert "roc_auc" not in backwards.intervals and "ece" in backwards.intervals
    assert "the other class" in words.verdict(backwards)


def test_groups_are_compared_and_small_ones_named():
    labels = [1] * 10 + [0] * 10 + [1] * 10 + [0] * 10 + [0] * 12 + [1]
    scores = [0.9] * 10 + [0.1] * 10 + [0.9] * 5 + [0.1] * 15 + [0.1] * 12 + [0.1]
    calibration = measure_calibration(labels, scores, ["a"] * 20 + ["b"] * 20 + [None] * 12 + ["rare"])
    groups = calibration.to_dict()["groups"]
    assert groups["set_aside"] == {"rare": 1} and '"rare" (1)' in words.small_groups_note(calibration)
    assert groups["by_group"]["b"]["ece"] == pytest.approx(0.2)
    # A group without a true case has no true positive rate, and so does not pull the ratio to 0.
    assert groups["by_group"]["(empty)"]["tpr"] is None
    assert groups["ratios"]["tpr"] == 0.5 and groups["ratios"]["fpr"] is None


@pytest.mark.parametrize(
    ("labels", "scores", "code"),
    [([0, 1], [0.2, 1.2], "invalid-score"), ([1, 1], [0.2, 0.3], "too-few-classes"), ([0, 2], [0, 1], "invalid-label")],
)
def test_bad_arrays_are_refused(labels, scores, code):
    with refused(code):
        measure_calibration(labels, scores)


def test_a_run_with_two_classes_is_measured_on_the_second_by_group(workspace):
    test = [(f"text {n}", "spam" if n % 4 else "ham", {"author": "ab"[n % 2]}) for n in range(40)]
    corpus = corpus_of(group="author", test=[*test, ("no label", None)])
    calibration = run_calibration(stored_run(workspace, corpus, predicted=lambda row, seed: 0))
    assert calibration.outcome == '"spam"' and calibration.metrics["ece"] == pytest.approx(0.65)
    assert calibration.groups.table["ece"].to_dict() == pytest.approx({"a": 0.4, "b": 0.9})


def test_a_run_with_more_classes_is_measured_on_being_right(workspace):
    run = stored_run(workspace, corpus_of(test=[("x", "a"), ("y", "b"), ("z", "c")]))
    found = run_calibration(run).metrics
    assert (found["ece"], found["brier"], found["roc_auc"]) == (pytest.approx(0.1), pytest.approx(0.01), None)


@pytest.mark.parametrize("seed", range(5))
def test_an_ece_lies_within_its_own_interval(seed):
    generator = np.random.default_rng(seed)
    scores = generator.random(40)
    true = measure_calibration(generator.random(40) < scores, scores)
    for name in ("ece", "ece_equal_mass"):
        low, high = true.intervals[name]
        assert 0 <= low < true.metrics[name] < high
        assert true.metrics[name] - low > (high - low) / 3


def test_ten_rows_that_run_backwards_are_only_too_few():
    backwards = measure_calibration([1, 0] * 5, [0.1, 0.8] * 5)
    assert words.verdict(backwards).startswith("Too few rows") and "more rows" in words.advice(backwards)


@pytest.mark.slow
def test_the_rows_that_are_advised_are_enough_for_a_verdict():
    generator = np.random.default_rng(0)
    scores = generator.random(2000)
    labels = generator.random(2000) < scores
    few = measure_calibration(labels[:100], scores[:100])
    assert words.verdict(few).startswith("No clear sign")
    advised = int(words.advice(few).split()[-2])
    assert 100 < advised < 500 and "too early" not in words.verdict(
        measure_calibration(labels[:advised], scores[:advised])
    )


@pytest.mark.slow
def test_many_large_groups_are_compared_and_the_smallest_can_be_chosen():
    sites = [*np.repeat(np.arange(30), 200), *["annex"] * 40]
    calibration = measure_calibration(np.arange(len(sites)) % 2, np.full(len(sites), 0.4), sites)
    assert len(calibration.groups.table) == 30 and calibration.groups.set_aside == {"annex": 40}
    assert calibration.with_groups_from(40).groups.set_aside == {}
    assert calibration.with_groups_from(201).groups.table.empty


def sites(seed, too_high=()):
    """30 sites of 200 rows, whose scores are true but at the sites `too_high`."""
    generator, site = np.random.default_rng(seed), np.arange(6000) // 200
    scores = generator.random(6000)
    labels = generator.random(6000) < np.where(np.isin(site, too_high), scores / 2, scores)
    return measure_calibration(labels.astype(int), scores, [f"site {each}" for each in site])


@pytest.mark.slow
def test_a_group_whose_scores_are_off_is_named_and_listed_first_though_the_rest_hide_it():
    found = sites(0, too_high=[7])
    assert found.metrics["ece"] < 0.05 and found.to_dict()["groups"]["off"] == ["site 7"]
    assert '"site 7"' in words.verdict(found)
    assert words.group_table(found, words.GROUP_RATES)["Group"][0] == "site 7"
    assert "site 7" not in words.verdict(found.with_groups_from(201))


def test_true_scores_seldom_pass_the_bound_of_any_of_many_groups():
    generator = np.random.default_rng(0)
    groups = [ScoreCounts.of(np.zeros(rows), generator.beta(1, 4, rows)) for rows in (20, 50, 200, 400) * 5]
    bounds = ece_bounds_by_chance(groups)
    alarms = [([group.simulate_calibrated(generator).ece() for group in groups] > bounds).any() for _ in range(600)]
    assert 0.01 < np.mean(alarms) < 0.1
