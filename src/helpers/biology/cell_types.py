"""Cell fractions from bulk expression, by CIBERSORT's method (Newman et al., Nat Methods 2015)."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, mannwhitneyu

from helpers.cohorts.layers import Layer
from helpers.errors import InputError, listing

NU_VALUES = (0.25, 0.5, 0.75)
#: CIBERSORT takes a matrix whose largest value is below this to be logged.
LOGGED_BELOW = 50


def cell_fractions(expression: Layer, signature: pd.DataFrame) -> pd.DataFrame:
    """Each patient's share of the cell types in `signature` (genes × cell types, not logged).

    The shares are relative: they add to one over these cell types, however few immune cells the
    tumour holds. A patient whose expression fits no cell type has missing values. A `log2` layer
    is taken as log2(x + 1). There is no quantile normalisation, as is advised for RNA-seq.
    """
    if expression.scale not in ("linear", "log2"):
        raise InputError(
            f"Cell fractions need expression such as TPM or FPKM, not {expression.scale!r} values."
        )
    if not np.isfinite(signature).all(axis=None) or signature.max(axis=None) < LOGGED_BELOW:
        raise InputError(
            "The signature matrix has missing values or looks logged (no value reaches "
            f"{LOGGED_BELOW}). Give a complete matrix on the linear scale."
        )
    signature = signature.groupby(level=0).mean()
    mixtures = expression.values.filter(items=signature.index).dropna(axis=1)
    if mixtures.shape[1] < max(len(signature) / 2, signature.shape[1]):
        raise InputError(
            f"Only {mixtures.shape[1]} of the signature's {len(signature)} genes are measured in "
            f"every patient; at least half must be. It names genes like "
            f"{listing(signature.index[:3])}: use the same kind of identifier in both."
        )
    if expression.scale == "log2":
        mixtures = np.exp2(mixtures) - 1
    reference = signature.loc[mixtures.columns].to_numpy(dtype=float)
    reference = (reference - reference.mean()) / reference.std(ddof=1)
    shares = [_deconvolve(reference, mixture) for mixture in mixtures.to_numpy(dtype=float)]
    return pd.DataFrame(shares, mixtures.index, signature.columns.rename("cell type"))


def _deconvolve(reference: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    from sklearn.svm import NuSVR

    best, least_error = np.full(reference.shape[1], np.nan), np.inf
    if not np.ptp(mixture):
        return best
    mixture = (mixture - mixture.mean()) / mixture.std(ddof=1)
    for nu in NU_VALUES:
        weights = NuSVR(kernel="linear", nu=nu).fit(reference, mixture).coef_[0].clip(min=0)
        if weights.any():
            shares = weights / weights.sum()
            if (error := np.square(reference @ shares - mixture).sum()) < least_error:
                best, least_error = shares, error
    return best


def compare_fractions(fractions: pd.DataFrame, in_group: pd.Series) -> pd.DataFrame:
    """Wilcoxon rank-sum tests of the marked patients against the rest, with Benjamini-Hochberg."""
    fractions, in_group = fractions.dropna().align(in_group, join="inner", axis=0)
    marked, rest = fractions[in_group], fractions[~in_group]
    if marked.empty or rest.empty:
        raise InputError("Comparing cell fractions needs patients in both groups.")
    test = mannwhitneyu(marked, rest, method="asymptotic")
    p = np.nan_to_num(test.pvalue, nan=1)
    columns = {
        "mean_in_group": marked.mean(),
        "mean_in_rest": rest.mean(),
        "chance_higher": test.statistic / (len(marked) * len(rest)),
        "p": p,
        "fdr": false_discovery_control(p),
    }
    return pd.DataFrame(columns, fractions.columns)
