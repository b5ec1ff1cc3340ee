import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers.cohorts.outcomes import CompetingRisks
from helpers.errors import InputError
from helpers.evaluation.competing_risks import cumulative_incidence, fine_gray
from helpers.evaluation.time_dependent_auc import time_dependent_auc

R = json.loads((Path(__file__).parents[1] / "r" / "competing_risks.json").read_text())


def competing(time, cause):
    time, cause = np.array(time, dtype=float), np.array(cause)
    return CompetingRisks.of(time, cause, ("recurrence", "death"), name="EFS", unit="days")


BY_HAND = competing([4, 1, 3, 2, 5], [1, 2, 0, 1, 0])


@pytest.fixture(params=["distinct", "tied"])
def scenario(request):
    answers = R[request.param]
    data = pd.DataFrame(answers["data"])
    return competing(data["time"], data["cause"]), data, answers


def test_incidence_by_hand():
    table = cumulative_incidence(BY_HAND, [0.5, 2, 4, 6]).loc["recurrence"]
    assert_allclose(table["incidence"], [0, 4 / 5 / 4, 1 / 5 + 3 / 5 / 2, np.nan])
    assert_allclose(table["naive"], [0, 1 / 4, 1 - 3 / 4 / 2, np.nan])


def test_incidence_matches_cmprsk(scenario):
    outcome, _, answers = scenario
    table = cumulative_incidence(outcome, R["horizons"])
    assert_allclose(table["incidence"], answers["incidence"], rtol=1e-10)
    assert_allclose(table["se"] ** 2, answers["variance"], rtol=1e-10)
    assert_allclose(table.loc["recurrence", "naive"], answers["naive"], rtol=1e-10)


def test_fine_gray_matches_cmprsk(scenario):
    outcome, data, answers = scenario
    table = fine_gray(outcome, data[["strong", "z"]], "recurrence")
    assert_allclose(table["coef"], answers["coef"], rtol=1e-6)
    assert_allclose(table["se"], answers["se"], rtol=1e-6)


def test_fine_gray_passes_over_a_constant_score(scenario):
    outcome, data, answers = scenario
    table = fine_gray(outcome, data[["strong", "z"]].assign(empty=0.0), "recurrence")
    assert_allclose(table["coef"], [*answers["coef"], np.nan], rtol=1e-6)


def test_an_unknown_cause_is_named():
    with pytest.raises(InputError, match="Did you mean 'recurrence'"):
        fine_gray(BY_HAND, pd.DataFrame({"x": range(5)}), "recurence")


def test_auc_by_hand():
    # Cases weigh 1 (day 2) and 3/2 (day 4); controls 1 (the death) and 3/2 (still followed).
    scores = pd.DataFrame({"score": [2, 2, 9, 3, 1]})
    result = time_dependent_auc(BY_HAND, scores, [4], cause="recurrence")
    assert result.auc.item() == pytest.approx((1 * 2.5 + 1.5 * (0.5 + 1.5)) / 2.5**2)


@pytest.mark.parametrize("cause", ["recurrence", None])
def test_auc_and_paired_test_match_risk_regression(scenario, cause):
    outcome, data, answers = scenario
    expected = answers[cause or "any_event"]
    result = time_dependent_auc(outcome, data[["weak", "strong"]], R["horizons"], cause=cause)
    assert_allclose(result.table()["auc"], expected["auc"], rtol=1e-10)
    assert_allclose(result.table()["se"], expected["se"], rtol=1e-6)
    paired = result.difference("strong", "weak").drop("mean")
    assert_allclose(paired["difference"], expected["difference"], rtol=1e-10)
    assert_allclose(paired["se"], expected["difference_se"], rtol=1e-6)
    assert_allclose(paired["p"], expected["p"], rtol=1e-5)


def test_the_error_of_the_mean_auc_is_its_spread_over_cohorts():
    rng, means = np.random.default_rng(0), []
    for _ in range(300):
        score = rng.normal(size=200)
        times = rng.exponential([np.full(200, 20), 15 * np.exp(-score), np.full(200, 40)])
        outcome = competing(np.ceil(times.min(axis=0)), times.argmin(axis=0))
        result = time_dependent_auc(outcome, pd.DataFrame(score), [4, 8, 12], cause="recurrence")
        means.append(result.means())
    means = pd.concat(means)
    assert means["se"].mean() == pytest.approx(means["auc"].std(), rel=3 / np.sqrt(2 * 300))


def test_empty_models_are_at_chance_and_do_not_differ():
    scores = pd.DataFrame({"a": np.zeros(5), "b": np.ones(5)})
    result = time_dependent_auc(BY_HAND, scores, [2, 4], cause="recurrence")
    assert_allclose(result.auc, 0.5)
    assert_allclose(result.difference("a", "b")["p"], 1)


@pytest.mark.parametrize("horizon", [1, 5])
def test_a_horizon_outside_the_follow_up_is_refused(horizon):
    with pytest.raises(InputError, match="within the follow-up"):
        time_dependent_auc(BY_HAND, pd.DataFrame({"x": range(5)}), [horizon], cause="recurrence")
