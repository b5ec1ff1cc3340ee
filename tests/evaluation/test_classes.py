import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from helpers.cohorts.outcomes import Classes
from helpers.evaluation.classes import Calls, kappa_error

CALLS = Calls(
    Classes(np.array([1, 0, 0, 1, 0]), ("a", "b", "c")),
    np.array([[0.1, 0.8, 0.1], [0.9, 0.1, 0], [0.1, 0.9, 0], [0.3, 0.4, 0.3], [0.4, 0.4, 0.2]]),
)


def test_kappa_s_error_by_hand():
    # With even margins it is twice the binomial error of the agreement, 0.8.
    assert kappa_error(np.array([[40, 10], [10, 40]])) == pytest.approx(2 * np.sqrt(0.16 / 100))
    assert kappa_error(np.diag([5, 9, 2])) == pytest.approx(0)


def test_kappa_s_error_matches_statsmodels_with_uneven_margins():
    counts = np.array([[106, 10, 4, 0], [22, 28, 10, 0], [2, 12, 6, 0], [1, 0, 3, 0]])
    assert kappa_error(counts) == pytest.approx(cohens_kappa(counts).std_kappa, abs=1e-12)


def test_calls_by_hand_with_a_tie_and_an_absent_class():
    summary = CALLS.summary(0.8)
    assert summary["kappa"] == pytest.approx((0.8 - 0.48) / 0.52)
    assert (summary["confident calls"], summary["accuracy if confident"]) == (3, 2 / 3)
    table = CALLS.by_class()
    assert table.loc["a", "sensitivity"].startswith("2/3")
    assert table.loc["b", "specificity"].startswith("2/3")
    assert table.loc["c", "sensitivity"] == "undefined"
    np.testing.assert_allclose(table["AUC"], [4.5 / 6, 3.5 / 6, np.nan])


def test_a_band_of_confidence_includes_its_lower_edge():
    bands = CALLS.by_confidence((0.8,))
    assert bands["cases"].tolist() == [2, 3]
    assert bands["right"].tolist() == [1, 2 / 3]


def test_a_null_model_s_auc_is_a_half_whatever_each_fold_s_intercept():
    truth = Classes(np.array([1, 1, 0, 1, 0, 0]), ("a", "b"))
    probabilities = np.repeat([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], 3, axis=0)
    assert (Calls(truth, probabilities).aucs() < 0.5).all()
    assert Calls(truth, probabilities, np.repeat([0, 1], 3)).aucs().tolist() == [0.5, 0.5]
