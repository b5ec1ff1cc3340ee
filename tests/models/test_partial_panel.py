import numpy as np
import pytest

from helpers.errors import InputError
from helpers.models.partial_panel import PartialPanel

LEVELS = ("negative", "positive")


def panel(*positive_rates):
    """Two equal classes, and the classifier that Bayes' rule gives for independent stains."""
    log_rates = tuple(np.log([1 - np.array(rates), rates]) for rates in positive_rates)
    names = tuple(f"S{i}" for i in range(len(log_rates)))
    even = np.zeros(2)
    return PartialPanel(names, (LEVELS,) * len(names), ("a", "b"), even, log_rates, even, log_rates)


def test_averaging_gives_bayes_rule_on_the_known_stains():
    three = panel((0.9, 0.3), (0.2, 0.6), (0.5, 0.1))
    assert three.outlook(np.array([1, np.nan, np.nan])).probabilities == pytest.approx([0.75, 0.25])
    assert three.outlook(np.array([1, np.nan, 0])).probabilities == pytest.approx([5 / 8, 3 / 8])
    assert three.outlook(np.full(3, np.nan)).probabilities == pytest.approx([0.5, 0.5])


def test_information_by_hand():
    outlook = panel((0.4, 0.4), (0.9, 0.1), (0.7, 0.3)).outlook(np.array([np.nan, np.nan, np.nan]))
    entropy = -0.9 * np.log2(0.9) - 0.1 * np.log2(0.1)
    assert outlook.information[:2] == pytest.approx([0, 1 - entropy])
    assert outlook.next_stain == 1


def test_a_stain_that_was_done_is_never_suggested():
    advice = panel((0.9, 0.1), (0.6, 0.4)).first_steps()
    assert advice["next stain"].tolist() == ["S0", "S1", "S1"]
    assert advice.loc["S0 positive", "a"] == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("n_stains", "done", "message"),
    [
        (2, {"S9": "positive"}, "no stain 'S9'"),
        (2, {"S0": "weak"}, "cannot be 'weak'"),
        (30, {}, "30 missing stains"),
    ],
)
def test_refusals(n_stains, done, message):
    with pytest.raises(InputError, match=message):
        panel(*[(0.9, 0.1)] * n_stains).advise({"case": done})
