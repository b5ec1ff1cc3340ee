"""Differential expression between two groups of patients, by edgeR's method."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from helpers.errors import InputError

MIN_GROUP_SIZE = 2
#: edgepython holds over a dozen copies of the matrix that it is given: a gigabyte for all of TCGA.
GENES_IN_BLOCK = 1000
#: edgeR's grid of dispersions, in doublings from 0.1.
_GRID = np.linspace(-10, 10, 21)


def well_counted(counts: pd.DataFrame, *, mean_above: float) -> pd.DataFrame:
    """The genes with reads in every patient and a mean count above `mean_above`."""
    reads = counts.to_numpy()
    return counts.loc[:, (reads.min(axis=0) > 0) & (reads.mean(axis=0) > mean_above)]


def differential_expression(counts: pd.DataFrame, in_group: pd.Series) -> pd.DataFrame:
    """Test each gene of `counts` (patients × genes) between the marked patients and the rest.

    Only patients in both arguments are used. Libraries are normalised by TMM; each gene has a
    negative binomial model with its own (tagwise) dispersion and a likelihood-ratio test; `fdr`
    is Benjamini and Hochberg's. A positive `log2_fold_change` is higher in the marked patients.
    """
    import edgepython as edger

    counts, in_group = counts.align(in_group, join="inner", axis=0)
    if counts.empty or min(in_group.sum(), (~in_group).sum()) < MIN_GROUP_SIZE:
        raise InputError(
            f"Differential expression needs a gene and {MIN_GROUP_SIZE} patients with counts in "
            f"each group. There are {counts.shape[1]} genes, and groups of {in_group.sum()} and "
            f"{(~in_group).sum()}."
        )
    reads = np.ascontiguousarray(counts.to_numpy().T, dtype=float)
    design = np.column_stack([np.ones(len(in_group)), in_group])
    if not all(reads[:, members].any(axis=1).all() for members in (in_group, ~in_group)):
        raise InputError("A gene has no reads in one of the groups. Filter the counts first.")
    library_sizes = reads.sum(axis=0) * edger.calc_norm_factors(reads)
    dispersion = _tagwise_dispersions(reads, design, library_sizes)
    tests = pd.concat(
        edger.glm_lrt(fit)["table"] for fit in _fits(reads, design, library_sizes, dispersion)
    )
    columns = {
        "log2_fold_change": tests["logFC"].to_numpy(),
        "dispersion": dispersion,
        # The signed root of the likelihood ratio, which still ranks genes whose p-values underflow.
        "z": (np.sign(tests["logFC"]) * np.sqrt(tests["LR"].clip(lower=0))).to_numpy(),
        "p": tests["PValue"].to_numpy(),
        "fdr": false_discovery_control(tests["PValue"]),
    }
    return pd.DataFrame(columns, counts.columns.rename("gene"))


def _tagwise_dispersions(reads: np.ndarray, design: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The steps of edgeR 3's `estimateDisp`, for genes with reads in both groups."""
    import edgepython as edger

    likelihoods = np.vstack([_profiles(reads[rows], design, sizes) for rows in _blocks(reads)])
    common = _dispersion_at(edger.WLEB(_GRID, likelihoods, individual=False)["overall"])
    abundance = np.concatenate(
        [
            edger.ave_log_cpm(reads[rows], lib_size=sizes, dispersion=common)
            for rows in _blocks(reads)
        ]
    )
    shrink = partial(edger.WLEB, _GRID, likelihoods, covariate=abundance, legacy_span=True)
    trend = shrink(individual=False, m0_out=True)
    fits = _fits(reads, design, sizes, _dispersion_at(trend["trend"]))
    df = len(design) - design.shape[1]
    variances = np.concatenate([fit["deviance"] for fit in fits]).clip(min=0) / df
    prior = edger.squeeze_var(variances, df=np.full(len(reads), float(df)), covariate=abundance)
    if (weight := prior["df_prior"] / df) > 1e6:
        return _dispersion_at(trend["trend"])
    return _dispersion_at(shrink(prior_n=weight, m0=trend["shared.loglik"])["individual"])


def _dispersion_at(grid_position: np.ndarray) -> np.ndarray:
    return 0.1 * 2**grid_position


def _profiles(reads: np.ndarray, design: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Genes × grid: the Cox-Reid adjusted likelihood. Each fit starts from the one before."""
    from edgepython.dispersion_lowlevel import adjusted_profile_lik

    fit, columns = {"beta": None}, []
    for dispersion in _dispersion_at(_GRID):
        fit = adjusted_profile_lik(
            dispersion, reads, design, np.log(sizes), start=fit["beta"], get_coef=True
        )
        columns.append(fit["apl"])
    return np.column_stack(columns)


def _fits(
    reads: np.ndarray, design: np.ndarray, sizes: np.ndarray, dispersions: np.ndarray
) -> Iterator[Any]:
    import edgepython as edger

    for rows in _blocks(reads):
        yield edger.glm_fit(reads[rows], design, dispersion=dispersions[rows], offset=np.log(sizes))


def _blocks(reads: np.ndarray) -> list[np.ndarray]:
    return np.array_split(np.arange(len(reads)), -(-len(reads) // GENES_IN_BLOCK))
