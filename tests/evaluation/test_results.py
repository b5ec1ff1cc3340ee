import numpy as np
import pytest

from helpers.cohorts.outcomes import Binary
from helpers.evaluation.results import _on_test_set

THREE_CASES = Binary(np.arange(8) >= 5)
PERFECT, EMPTY = np.arange(8.0)[:, None], np.zeros((8, 1))


def test_a_perfect_ranking_of_three_cases_is_three_successes_in_three():
    best, worst = _on_test_set(THREE_CASES, PERFECT), _on_test_set(THREE_CASES, -PERFECT)
    bound = 0.025 ** (1 / 3)
    assert (best.low, best.high, best.p) == pytest.approx((bound, 1, 0.25))
    assert (worst.low, worst.high, worst.p) == pytest.approx((0, 1 - bound, 0.25))


def test_its_lead_is_uncertain_too_and_only_an_empty_model_is_exact():
    lead, empty = _on_test_set(THREE_CASES, PERFECT, EMPTY), _on_test_set(THREE_CASES, EMPTY)
    assert lead.low < 0 < lead.estimate and lead.p > 0.05
    assert (empty.low, empty.high, empty.p) == (0.5, 0.5, 1)
