import numpy as np
import pytest

from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.intervals import (
    Interval,
    jackknife_error,
    proportion_interval,
    t_interval,
)
from helpers.evaluation.metrics import auc, kappa


def test_auc_counts_a_tie_as_a_half():
    event = np.array([True, False, True, False, False])
    # The case at 3 beats two controls and ties one; the case at 1 beats one.
    assert auc(event, np.array([3.0, 3, 1, 0, 2])) == 3.5 / 6
    assert np.isnan(auc(event[:1], np.array([1.0])))


def test_kappa_by_hand():
    # Agreement 0.7, against 0.5 by chance.
    assert kappa(np.array([[20, 5], [10, 15]])) == pytest.approx(0.4)
    assert np.isnan(kappa(np.array([[9, 0], [0, 0]])))


def test_the_jackknife_of_a_mean_is_its_standard_error():
    values = np.array([2.0, 9, 4, 4, 7, 1])
    error = jackknife_error(lambda kept: values[kept].mean(), np.zeros(6))
    assert error == pytest.approx(values.std(ddof=1) / np.sqrt(6))


def test_t_interval_by_hand():
    interval = t_interval(0.7, 0.1, 10, covers="", null=0.5)
    assert (interval.high, interval.p) == pytest.approx((0.7 + 0.2228139, 0.0733880), abs=1e-7)


def test_an_exact_interval_when_every_trial_succeeds():
    interval = proportion_interval(15, 15, level=0.9)
    assert (interval.low, interval.high) == pytest.approx((0.05 ** (1 / 15), 1))


def test_npv_is_undefined_when_nobody_is_ruled_out():
    row = Confusion.of([1, 0, 0, 1], [1, 1, 1, 1]).row()
    assert row["NPV"] == "undefined"
    assert row["PPV"].startswith("2/4: 50%")


def test_what_is_undefined_is_neither_printed_nor_recorded():
    assert f"{Interval(0.612, 0.55, 0.674):.2f}" == "0.61 (0.55 to 0.67)"
    assert f"{Interval(np.nan, np.nan, np.nan):.2f}" == "not estimable"
    assert Interval(0.6, np.nan, np.nan).metrics("auc") == {"auc": 0.6}
