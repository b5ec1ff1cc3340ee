import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.errors import InputError
from helpers.models import CoxNetCV, LogisticNetCV

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 10))
RISK = 1.5 * (X[:, 0] - X[:, 1])
LABELS = np.where(RNG.random(120) < expit(RISK), "resistant", "free")
FOLLOW_UP = np.rec.fromarrays(
    [RNG.random(120) < 0.7, RNG.exponential(np.exp(-RISK))], names="event,time"
)
both = pytest.mark.parametrize(
    ("model", "y"), [(LogisticNetCV(), LABELS), (CoxNetCV(), FOLLOW_UP)], ids=["logistic", "cox"]
)


@parametrize_with_checks([LogisticNetCV(cv=3)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@both
def test_a_pipeline_cross_validates_and_scaling_changes_nothing(model, y):
    scores = cross_val_score(make_pipeline(StandardScaler(), model), 7 * X + 3, y, cv=KFold(3))
    assert scores.min() > 0.5  # chance, for accuracy and for C
    assert_allclose(scores, cross_val_score(model, X, y, cv=KFold(3)))


@both
def test_clones_and_grid_searches_keep_the_parameters(model, y):
    model = clone(model).set_params(l1_ratio=[0.2, 1], cv=4, random_state=3)
    search = GridSearchCV(model, {"rule": ["min", "1se"]}, cv=KFold(2)).fit(pd.DataFrame(X), y)
    again = clone(model).set_params(**search.best_params_).fit(X, y)
    assert_array_equal(search.best_estimator_.coef_, again.coef_)
    assert again.folds_.max() == 3
    assert again.l1_ratio_ in (0.2, 1)


@both
def test_the_rules_choose_from_the_curve_and_a_higher_score_is_a_higher_risk(model, y):
    least, sparse = (clone(model).set_params(rule=rule).fit(X, y) for rule in ("min", "1se"))
    best = least.cv_mean_.argmin()
    within = least.cv_mean_ <= least.cv_mean_[best] + least.cv_se_[best]
    assert least.lambda_ == least.lambdas_[best]
    assert sparse.lambda_ == least.lambdas_[within].max() > least.lambda_
    assert_array_equal(np.sign(least.coef_.ravel()[:2]), [1, -1])


@both
def test_a_splitter_must_hold_out_each_patient_once(model, y):
    assert_array_equal(clone(model).set_params(cv=KFold(2)).fit(X, y).folds_, np.arange(120) // 60)
    with pytest.raises(InputError, match="exactly once"):
        clone(model).set_params(cv=ShuffleSplit(random_state=0)).fit(X, y)


@both
def test_a_fit_that_did_not_converge_warns(model, y, monkeypatch):
    monkeypatch.setattr("helpers.models.paths.TOLERANCE", 1e-30)
    with pytest.warns(ConvergenceWarning):
        assert not clone(model).set_params(cv=2).fit(X[:30, :3], y[:30]).converged_


def test_cox_uses_one_fold_for_each_event_when_events_are_few():
    y = FOLLOW_UP.copy()
    y["event"] = np.arange(120) < 3
    model = CoxNetCV(cv=10).fit(X, y)
    assert sorted(model.folds_[:3]) == [0, 1, 2] == sorted(set(model.folds_))
    assert np.isfinite(model.cv_mean_).all()
    y["event"][1:] = False
    with pytest.raises(InputError, match="1 of the 120"):
        model.fit(X, y)


def test_logistic_fits_with_fewer_cases_than_folds():
    model = LogisticNetCV(cv=10).fit(X, np.arange(120) < 2)
    assert model.converged_
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(2 / 120, abs=1e-5)
    with pytest.raises(InputError, match="at least 2 patients"):
        model.fit(X, np.arange(120) < 1)
