import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from helpers.errors import InputError
from helpers.models import cox_screen
from helpers.models.net import best_of, cross_validate, cross_validate_grid, fit_path
from helpers.models.paths import TOLERANCE
from helpers.models.screening import cox_p_values

R = json.loads((Path(__file__).parents[1] / "r" / "net.json").read_text())
FAMILIES = ["binomial", "efron", "breslow"]


def survival(event, time):
    return np.rec.fromarrays([np.array(event, bool), np.array(time, float)], names="event,time")


def simulated(family, n=60, p=8, seed=0):
    """Correlated features on unlike scales, an outcome with many ties, and the tie rule."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    risk = X[:, 0] - X[:, 1]
    X = X * rng.choice([0.01, 1, 100], p) + 5
    if family == "binomial":
        return X, (rng.random(n) < expit(risk)).astype(float), {}
    time = np.ceil(5 * rng.exponential(np.exp(-risk)))
    return X, survival(rng.random(n) < 0.7, time), {"ties": family}


def residuals(y, eta, ties):
    """The log likelihood's gradient in the linear predictor, from its definition."""
    if y.dtype.names is None:
        return y - expit(eta)
    gradient, risk = y["event"].astype(float), np.exp(eta - eta.max())
    for time in np.unique(y["time"][y["event"]]):
        failing = (y["time"] == time) & y["event"]
        for rank in range(failing.sum()):
            gone = failing * rank / failing.sum() * (ties == "efron")
            weights = risk * ((y["time"] >= time) - gone)
            gradient -= weights / weights.sum()
    return gradient


def kkt_breach(X, y, coef, intercept, penalty, l1_ratio=1.0, ties=None, offset=0.0):
    residual = residuals(y, X @ coef + intercept + offset, ties)
    score = (X - X.mean(axis=0)).T @ residual / X.std(axis=0) / len(X)
    score -= penalty * (1 - l1_ratio) * coef * X.std(axis=0)
    lasso = penalty * l1_ratio
    breaches = np.where(coef != 0, np.abs(score - lasso * np.sign(coef)), np.abs(score) - lasso)
    return max(breaches.max(), abs(residual.mean()))


# Two carriers fail at time 1, when a non-carrier is censored. At time 2 a non-carrier fails while
# one carrier remains. With r = exp(coef), the partial likelihoods are
#   Breslow: r² / ((3r + 2)² (r + 1)), greatest where 3r² - 2r - 4 = 0;
#   Efron:   r² / ((3r + 2) (2r + 2) (r + 1)), greatest where 3r² - 3r - 4 = 0.
CARRIER = np.array([[0.0], [1], [1], [0], [1]])
FOLLOW_UP = survival([1, 1, 0, 0, 1], [2, 1, 3, 1, 1])


@pytest.mark.parametrize(
    ("ties", "r", "n_large_sets"),
    [("breslow", (1 + 13**0.5) / 3, 2), ("efron", (3 + 57**0.5) / 6, 1)],
)
def test_cox_fits_of_unsorted_tied_rows_are_those_derived_by_hand(ties, r, n_large_sets):
    information = n_large_sets * 6 * r / (3 * r + 2) ** 2 + (3 - n_large_sets) * r / (r + 1) ** 2
    screened = cox_screen(CARRIER, FOLLOW_UP, ties).iloc[0]
    assert_allclose([screened.coef, screened.se], [np.log(r), information**-0.5], atol=1e-5)
    path = fit_path(CARRIER, FOLLOW_UP, ties=ties, lambdas=[0])
    assert_allclose(path.coefs, [[np.log(r)]], atol=1e-5)


def test_the_logistic_lasso_of_a_two_by_two_table_is_that_derived_by_hand():
    # Three of four are cases at x = 1 and one of four at x = -1, so 3/4 - expit(coef) = lambda.
    x, y = np.array([[1, -1, 1, 1, -1, -1, 1, -1]]).T, [1, 0, 0, 1, 1, 0, 1, 0]
    path = fit_path(x, y)
    assert path.lambdas[0] == pytest.approx(0.25)
    assert_allclose(path.coefs[:, 0], logit(0.75 - path.lambdas), atol=1e-5)
    assert_allclose(path.intercepts, 0, atol=1e-5)


def stored_name(case):
    extras = [key for key in ("factors", "offset") if case[key]]
    return "-".join([case["family"], case["table"], str(case["alpha"]), *extras])


@pytest.mark.parametrize("case", R["nets"], ids=stored_name)
def test_paths_curves_and_chosen_penalties_are_glmnets(case):
    data = R["data"][case["table"]]
    X = np.array(data["x"])
    y = survival(data["event"], data["time"]) if case["family"] == "cox" else data["class"]
    options = {
        "l1_ratio": case["alpha"],
        "ties": "breslow",
        "penalty_factor": data["factors"] if case["factors"] else None,
        "offset": data["offset"] if case["offset"] else None,
    }
    path, steps = fit_path(X, y, **options), np.array(case["steps"]) - 1
    n = len(case["lambdas"])
    assert len(path.lambdas) == case["n_lambdas"]
    assert_allclose(path.lambdas[:n], case["lambdas"], rtol=1e-5)
    assert_allclose((path.coefs[steps] - case["coefs"]) * X.std(axis=0), 0, atol=1e-4)
    assert_allclose(path.intercepts[steps], case["intercepts"], atol=1e-3)

    curve = cross_validate(X, y, folds=data["folds"], **options)
    assert_allclose(curve.cv_mean[:n], case["cv_mean"], rtol=1e-3)
    assert_allclose(curve.cv_se[:n], case["cv_se"], rtol=1e-3)
    # R's curve covers the first `n` penalties only.
    stored = replace(curve, cv_mean=curve.cv_mean[:n], cv_se=curve.cv_se[:n])
    assert (stored.index("min") + 1, stored.index("1se") + 1) == (case["min"], case["one_se"])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_unpenalised_cox_fits_and_the_screen_are_coxphs(ties):
    data, stored = R["data"]["tall"], R["cox"][ties]
    X, y = np.array(data["x"]), survival(data["event"], data["time"])
    joint = fit_path(X, y, ties=ties, lambdas=[0]).coefs[0]
    assert_allclose((joint - stored["joint"]) * X.std(axis=0), 0, atol=1e-5)
    assert_allclose(cox_screen(X, y, ties), stored["alone"], rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [0, 0.05, 0.5, 1])
@pytest.mark.parametrize("p", [8, 170])
@pytest.mark.parametrize("adjusted", [False, True], ids=["plain", "factors-and-offset"])
def test_every_model_on_a_path_meets_its_kkt_conditions(family, l1_ratio, p, adjusted):
    X, y, options = simulated(family, p=p)
    factors = np.ones(p)
    if adjusted:
        factors[:3] = 0, 3, 0.5
        options["offset"] = np.sin(np.arange(len(y)))
    path = fit_path(X, y, l1_ratio=l1_ratio, penalty_factor=factors, **options)
    assert path.converged
    for k in range(0, len(path.lambdas), 7):
        penalty = path.lambdas[k] * factors / factors.mean()
        fit = path.coefs[k], path.intercepts[k]
        assert kkt_breach(X, y, *fit, penalty, l1_ratio, **options) < 1.01 * TOLERANCE


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("l1_ratio", "p"), [(1, 8), (1, 90), (0, 8), (0, 90)])
def test_a_folds_fit_is_that_of_its_training_patients_alone(family, l1_ratio, p):
    X, y, options = simulated(family, p=p)
    folds = np.arange(len(y)) % 3
    curve = cross_validate(X, y, folds=folds, l1_ratio=l1_ratio, keep_folds=True, **options)
    for fold, coef in enumerate(curve.fold_coef()):
        kept, penalty = folds != fold, curve.lambdas[[curve.index()]]
        alone = fit_path(X[kept], y[kept], l1_ratio=l1_ratio, lambdas=penalty, **options)
        assert_allclose((coef - alone.coefs[0]) * X.std(axis=0), 0, atol=2e-4)


def test_the_binomial_path_is_python_glmnets():
    glmnet = pytest.importorskip("glmnet")
    X, y, _ = simulated("binomial", n=120, p=20)
    theirs = glmnet.LogitNet(alpha=0.7, n_splits=0, tol=1e-14, max_iter=10**7).fit(X, y)
    ours = fit_path(X, y, l1_ratio=0.7)
    assert_allclose(ours.lambdas, theirs.lambda_path_, rtol=1e-6)
    assert_allclose((ours.coefs - theirs.coef_path_[0].T) * X.std(axis=0), 0, atol=2e-4)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(4))
def test_stopping_early_keeps_the_chosen_models(family, seed):
    X, y, options = simulated(family, n=90, p=250, seed=seed)
    whole, cut = (
        cross_validate(X, y, folds=np.arange(90) % 5, early_stop=stop, **options)
        for stop in (False, True)
    )
    assert len(cut.lambdas) < len(whole.lambdas)
    for rule in ("min", "1se"):
        assert cut.index(rule) == whole.index(rule)
        assert_allclose((cut.coef(rule) - whole.coef(rule)) * X.std(axis=0), 0, atol=1e-4)


def test_a_search_over_l1_ratios_gives_each_its_own_curve_and_ties_go_to_the_first():
    X, y, _ = simulated("efron")
    folds = np.arange(len(y)) % 4
    curves = cross_validate_grid(X, y, l1_ratios=[0, 0.5, 1], folds=folds)
    alone = [cross_validate(X, y, l1_ratio=ratio, folds=folds) for ratio in (0, 0.5, 1)]
    for curve, same in zip(curves, alone, strict=True):
        assert_allclose(curve.cv_mean, same.cv_mean, rtol=1e-5)
    best = min(curves, key=lambda curve: curve.cv_mean.min())
    assert best_of([*curves, replace(best, cv_mean=best.cv_mean - 1e-12)]) is best


@pytest.mark.parametrize("family", FAMILIES)
def test_constant_and_repeated_columns_get_no_weight_from_the_lasso(family):
    X, y, options = simulated(family)
    plain = fit_path(X, y, **options)
    extra = np.column_stack([np.full(len(y), 0.1), X[:, 0], 3 - 2 * X[:, 1]])
    padded = fit_path(np.hstack([X, extra]), y, **options)
    assert padded.converged
    assert not padded.coefs[:, -3:].any()
    assert_allclose((padded.coefs[:, :-3] - plain.coefs) * X.std(axis=0), 0, atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_only_constant_columns_give_the_empty_model(family):
    _, y, options = simulated(family)
    curve = cross_validate(np.ones((len(y), 2)), y, folds=np.arange(len(y)) % 3, **options)
    assert curve.converged
    assert not curve.coef().any()
    assert curve.intercept() == pytest.approx(0 if options else logit(y.mean()), abs=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_column_that_varies_in_one_fold_only_has_no_weight_without_that_fold(family):
    X, y, options = simulated(family)
    folds = np.arange(len(y)) % 3
    X[folds != 0, 0] = 5
    curve = cross_validate(X, y, folds=folds, l1_ratio=0, keep_folds=True, **options)
    assert_array_equal(curve.fold_coef()[:, 0] != 0, [False, True, True])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_separating_column_gives_a_finite_path_that_ends_early(family):
    X, y, options = simulated(family)
    X[:, 0] = -np.unique(y["time"], return_inverse=True)[1] if options else y
    if options:
        y["event"] = True
    path = fit_path(X, y, **options)
    assert path.converged
    assert len(path.lambdas) < 100
    fit = path.coefs[-1], path.intercepts[-1]
    assert kkt_breach(X, y, *fit, path.lambdas[-1], **options) < 1.01 * TOLERANCE


def test_the_curve_stays_accurate_where_the_classes_separate(monkeypatch):
    X, _, _ = simulated("binomial", p=30)
    y, folds = X[:, 0] > np.median(X[:, 0]), np.arange(60) % 5
    usual = cross_validate(X, y, folds=folds)
    monkeypatch.setattr("helpers.models.paths.TOLERANCE", 1e-9)
    exact = cross_validate(X, y, folds=folds)
    assert exact.converged
    assert_allclose(usual.cv_mean, exact.cv_mean, rtol=5e-5)


def test_a_path_with_hundreds_of_active_features_meets_its_kkt_conditions():
    X, y, _ = simulated("binomial", p=600)
    path = fit_path(X, y, l1_ratio=0.05)
    assert np.count_nonzero(path.coefs[-1]) > 300
    for fit in zip(path.coefs, path.intercepts, path.lambdas, strict=True):
        assert kkt_breach(X, y, *fit, l1_ratio=0.05) < 1.01 * TOLERANCE


def test_a_fit_that_cannot_meet_its_tolerance_says_so(monkeypatch):
    X, y, _ = simulated("efron")
    reachable = fit_path(X, y, lambdas=[0.1, 0.05])
    monkeypatch.setattr("helpers.models.paths.TOLERANCE", 1e-30)
    path = fit_path(X, y, lambdas=[0.1, 0.05])
    assert not path.converged
    assert_allclose((path.coefs - reachable.coefs) * X.std(axis=0), 0, atol=1e-4)


def test_a_fold_without_events_has_no_say():
    X, y, _ = simulated("efron")
    folds = np.where(y["event"], np.arange(len(y)) % 2, 2)
    split = np.where(y["event"], folds, 2 + np.arange(len(y)) % 2)
    one, two = (cross_validate(X, y, folds=each) for each in (folds, split))
    assert_allclose([one.cv_mean, one.cv_se], [two.cv_mean, two.cv_se])


def test_the_screen_gives_p_near_1_to_constant_and_unbounded_features():
    X, y, _ = simulated("efron")
    X[:, 1], X[:, 2] = 0.1, ~y["event"]
    screened = cox_screen(X, y)
    assert screened.iloc[1].tolist() == [0, np.inf, 1]
    assert screened.coef[2] < -10
    assert screened.p[2] > 0.99
    assert_allclose(screened.iloc[0], cox_screen(X[:, :1], y).iloc[0])


def test_the_screen_of_some_rows_of_many_features_is_that_of_each_alone():
    X, y, _ = simulated("efron", p=150)
    X[:, ::3] = X[:, ::3] > np.quantile(X[:, ::3], 0.8, axis=0)
    rows = np.arange(len(y))[::-1][:45]
    alone = [cox_p_values(column[rows, None], y[rows])[0] for column in X.T]
    assert_allclose(cox_p_values(X, y[rows], rows=rows), alone, rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(CARRIER, np.nan, 0)}, "missing or infinite"),
        ({"X": CARRIER[:4]}, "one row for each outcome"),
        ({"y": [0, 1, 2, 0, 1]}, "0 or 1"),
        ({"y": survival([1] * 5, [1, 2, -3, 4, 5])}, "row 2"),
        ({"ties": "effron"}, "efron"),
        ({"l1_ratio": 1.5}, "l1_ratio"),
        ({"lambdas": [0.1, 0.2]}, "falling order"),
        ({"penalty_factor": [-1]}, "penalty_factor"),
        ({"offset": [0, 1]}, "5 finite numbers"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        fit_path(**{"X": CARRIER, "y": FOLLOW_UP} | change)
