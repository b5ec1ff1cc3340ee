"""Differential expression between two groups of patients, by edgeR's method."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from helpers.errors import InputError

MIN_GROUP_SIZE = 2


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
    library_sizes = reads.sum(axis=0) * edger.calc_norm_factors(reads)
    dispersion = edger.estimate_disp(reads, design, lib_size=library_sizes, legacy_span=True)[
        "tagwise.dispersion"
    ]
    fit = edger.glm_fit(reads, design, dispersion=dispersion, offset=np.log(library_sizes))
    tests = edger.glm_lrt(fit)["table"]
    columns = {
        "log2_fold_change": tests["logFC"].to_numpy(),
        "dispersion": dispersion,
        # The signed root of the likelihood ratio, which still ranks genes whose p-values underflow.
        "z": (np.sign(tests["logFC"]) * np.sqrt(tests["LR"].clip(lower=0))).to_numpy(),
        "p": tests["PValue"].to_numpy(),
        "fdr": false_discovery_control(tests["PValue"]),
    }
    return pd.DataFrame(columns, counts.columns.rename("gene"))
