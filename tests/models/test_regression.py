import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from helpers.evaluation.odds import FIRTH, odds_ratios
from helpers.models.regression import fit_logistic


def two_by_two(exposed_cases, exposed_controls, other_cases, other_controls):
    counts = [exposed_cases, exposed_controls, other_cases, other_controls]
    terms = pd.DataFrame({"exposed": np.repeat([1, 1, 0, 0], counts)})
    return np.repeat([True, False, True, False], counts), terms


def test_an_odds_ratio_by_hand():
    ratio = odds_ratios(*two_by_two(8, 2, 3, 9))["exposed"]
    error = np.sqrt(1 / 8 + 1 / 2 + 1 / 3 + 1 / 9)
    assert (ratio.estimate, ratio.high) == pytest.approx((12, 12 * np.exp(1.959964 * error)))


@pytest.mark.parametrize("counts", [(5, 0, 3, 9), (5, 0, 0, 9), (0, 40, 2, 200)])
def test_under_separation_firth_adds_a_half_to_each_cell(counts):
    ratio = odds_ratios(*two_by_two(*counts))["exposed"]
    a, b, c, d = np.array(counts) + 0.5
    assert ratio.estimate == pytest.approx(a * d / (b * c))
    assert ratio.covers == FIRTH


def test_it_agrees_with_statsmodels_and_passes_over_redundant_terms():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 3)) * [1, 50, 0.01] + [0, 1000, 0]
    event = values[:, 0] + rng.logistic(size=80) > 0
    theirs = sm.Logit(event, sm.add_constant(values)).fit(disp=0)
    ours = fit_logistic(np.column_stack([values, values[:, :2].sum(axis=1), np.ones(80)]), event)
    np.testing.assert_allclose([ours.intercept, *ours.coefficients], [*theirs.params, 0, 0])
    np.testing.assert_allclose(ours.errors, [*theirs.bse[1:], np.nan, np.nan])
    assert not ours.separated
