"""A check of a fitted lasso against python-glmnet, which wraps glmnet's own Fortran."""

import warnings

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.models.fitted import Fitted
from helpers.models.steps import ElasticNet


def beside_glmnet(fitted: Fitted, cohort: Cohort) -> pd.DataFrame | None:
    """Our coefficients and glmnet's, for the same variables at the same penalty.

    None where python-glmnet is not installed, or the lasso had fewer than the two variables
    that glmnet needs.
    """
    lasso = fitted.part(ElasticNet)
    variables = lasso.inputs[0].frame(cohort)
    if variables.shape[1] < 2:
        return None
    try:
        from glmnet import LogitNet
    except ImportError:
        return None
    search = lasso.learned.details["search"]
    penalties = search.lambdas[: search.index() + 1]
    peer = LogitNet(lambda_path=penalties, n_splits=0, tol=1e-14, max_iter=10**7)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # it calls scikit-learn in older ways
        peer.fit(variables.to_numpy(), cohort.outcome.strata[lasso.patients])
    theirs = peer.coef_path_.reshape(variables.shape[1], -1)[:, -1]
    return pd.DataFrame({"ours": search.coef(), "glmnet": theirs}, variables.columns)
