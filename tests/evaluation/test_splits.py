import numpy as np
import pandas as pd

from helpers.cohorts.outcomes import Binary
from helpers.evaluation.splits import Holdout, KFold, date_order

OUTCOME = Binary(np.arange(50) % 5 == 0)


def draw(splitter):
    return splitter.draw(pd.DataFrame(), OUTCOME, 50, np.random.default_rng(0))


def test_a_holdout_keeps_the_share_of_events():
    (split,) = draw(Holdout(repeats=1))
    assert (len(split.test), OUTCOME.take(split.test).n_events) == (15, 3)
    assert sorted([*split.train, *split.test]) == list(range(50))


def test_folds_test_every_patient_once():
    splits = draw(KFold(folds=5, repeats=1))
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(50))
    assert {OUTCOME.take(split.test).n_events for split in splits} == {2}
    assert not any(set(split.train) & set(split.test) for split in splits)


def test_ties_in_date_are_broken_by_id():
    dates = pd.Series({"d": 2001, "c": np.nan, "b": 2001, "a": 2005})
    assert date_order(dates).tolist() == [1, 3, 0, 2]
