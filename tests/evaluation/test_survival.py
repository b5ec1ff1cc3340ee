import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.outcomes import Survival
from helpers.evaluation.survival import hazard_ratios, kaplan_meier, survival_by_group


def survival(time, event):
    return Survival(np.array(time, dtype=float), np.array(event, dtype=bool))


def test_kaplan_meier_by_hand():
    curve = kaplan_meier(survival([4, 1, 2, 2, 9], [1, 1, 1, 0, 0]))
    assert curve.steps["survival"][[1, 2, 4]].tolist() == pytest.approx([0.8, 0.6, 0.3])
    assert (curve.median.estimate, curve.at_risk(2)) == (4, 4)


def test_a_median_can_be_not_reached():
    assert kaplan_meier(survival([1, 2, 3], [1, 0, 0])).median_text.startswith("not reached")


def test_a_cox_model_by_hand():
    # The likelihood r / ((2r + 1)(r + 1)) is greatest at r² = 1/2.
    terms = pd.DataFrame({"time": [1, 0, 1], "constant": 3})
    ratios = hazard_ratios(survival([1, 2, 3], [1, 1, 1]), terms)
    assert ratios["time"].estimate == pytest.approx(0.5**0.5, abs=1e-6)
    assert np.isnan(ratios["constant"].estimate)


def test_a_group_without_events_has_a_test_but_no_ratio():
    outcome = survival([1, 2, 3, 4, 5, 6, 7], [1, 1, 1, 0, 0, 0, 1])
    comparison = survival_by_group(outcome, ["a", "a", "a", "b", "b", "b", None])
    assert np.isnan(comparison.hazard_ratio.estimate)
    # Observed less expected is 1.85, with variance 0.6775.
    assert comparison.log_rank_p == pytest.approx(0.0246, abs=1e-4)
    assert comparison.table()["patients"].tolist() == [3, 3]


def test_a_group_in_which_everyone_has_the_event_has_a_ratio():
    outcome = survival([1, 3, 4, 2, 5, 6], [1, 1, 1, 1, 0, 0])
    assert 0 < survival_by_group(outcome, [*"aaabbb"]).hazard_ratio.estimate < 1
