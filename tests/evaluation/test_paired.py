import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from helpers.evaluation.paired import paired_change

SCORES = pd.DataFrame({"first": [1, 2, 3, 4, np.nan], "second": [2, 2, 6, 3.5, 9]})


def test_equals_the_paired_t_test_on_complete_pairs():
    paired, test = paired_change(SCORES, "first", "second"), ttest_rel([2, 2, 6, 3.5], [1, 2, 3, 4])
    assert (len(paired.pairs), paired.n_rose, paired.change.estimate) == (4, 2, 0.875)
    assert paired.change.p == pytest.approx(test.pvalue)
    assert paired.change.low == pytest.approx(test.confidence_interval().low)


def test_too_few_pairs_give_no_test():
    assert np.isnan(paired_change(SCORES[:1], "first", "second").change.p)
    assert paired_change(SCORES, "first", "never").pairs.empty
