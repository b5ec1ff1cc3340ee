import pytest

from helpers.errors import InputError
from helpers.evaluation.power import events_needed, log_rank_power


def test_schoenfelds_formula_by_hand():
    # sqrt(13) / 2 * ln 4.5 = 2.7115, which is 0.7515 above 1.96.
    assert log_rank_power(4.5, 13) == pytest.approx(0.7738, abs=1e-4)
    assert log_rank_power(1 / 4.5, 13) == pytest.approx(log_rank_power(4.5, 13))
    assert log_rank_power(4.5, 25, share=0.2) == pytest.approx(log_rank_power(4.5, 16))


def test_without_an_effect_power_is_the_level():
    assert log_rank_power(1, 100) == pytest.approx(0.05)


def test_events_needed_is_the_fewest_with_that_power():
    assert events_needed(2) == 66
    assert log_rank_power(2, 65) < 0.8 < log_rank_power(2, 66)


@pytest.mark.parametrize("ratio", [1, 0, -2])
def test_impossible_ratios_are_refused(ratio):
    with pytest.raises(InputError):
        events_needed(ratio)
