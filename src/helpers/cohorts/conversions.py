"""Turning a producer's files into the layout that the builders read.

Each function takes the paths of an entry's `inputs` and, by keyword, its `options`.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from helpers.cohorts.layers import unlogged
from helpers.formats import tcga
from helpers.formats.cells import find_column
from helpers.formats.matrices import read_matrix
from helpers.formats.tables import read_table


def table(
    path: Path,
    *,
    sheets: Sequence[str | None] = (None,),
    rows: Mapping[str, str] = {},
    columns: Mapping[str, str] = {},
) -> pd.DataFrame:
    """A table, an R data frame, or sheets joined on the columns that they share.

    `rows` keeps those with a value in a column; `columns` keeps those named, as new: old.
    """
    if path.suffix == ".rda":
        (found,) = _read_r(path).values()
    else:
        found, *others = (read_table(path, sheet=sheet, text=True) for sheet in sheets)
        for other in others:
            found = found.merge(other, validate="one_to_one")
    for column, value in rows.items():
        found = found[found[find_column(found.columns, column, path)] == value]
    if columns:
        return pd.DataFrame(
            {new: found[find_column(found.columns, old, path)] for new, old in columns.items()}
        )
    return found.drop(columns="(column 1)", errors="ignore")  # row numbers


def matrix(path: Path) -> pd.DataFrame:
    """A matrix with genes in rows, read in order to check it."""
    return read_matrix(path).values.T.reset_index(names="gene")


def xena_counts(path: Path) -> pd.DataFrame:
    """Xena's log2(count + 1) as counts, without HTSeq's closing counters."""
    counts = unlogged(read_matrix(path).values.T, "counts").astype(np.int32)
    return counts[~counts.index.str.startswith("__")].reset_index(names="gene_id")


def libraries(counts_path: Path, genes_path: Path) -> pd.DataFrame:
    """Each library's reads in protein-coding genes, and each patient's first primary tumour."""
    counts = read_matrix(counts_path).values
    coding = read_table(genes_path, id="gene_id")["biotype_group"] == "protein_coding"
    barcodes = counts.index
    return pd.DataFrame(
        {
            "column": barcodes,
            "case_id": barcodes.map(tcga.patient_of),
            "fpkm_library_size": counts[coding.index[coding]].sum(axis="columns").to_numpy(),
            "preferred_tumor": barcodes.isin(tcga.primary_samples(barcodes).values()).astype(int),
        }
    )


def unscaled(means_path: Path, sds_path: Path, *parts: Path) -> pd.DataFrame:
    """R matrices of tumours × z-scored genes, stacked, with their means and SDs put back."""
    means, sds = (np.asarray(_read_r(path), dtype=float) for path in (means_path, sds_path))
    scaled = pd.concat(
        held if isinstance(held, pd.DataFrame) else held.to_pandas() for held in map(_read_r, parts)
    )
    return (scaled * sds + means).sort_index().T.reset_index(names="gene")


def _read_r(path: Path) -> Any:
    import rdata

    read = rdata.read_rda if path.suffix == ".rda" else rdata.read_rds
    return read(path, default_encoding="utf-8")


CONVERSIONS: dict[str, Callable[..., pd.DataFrame]] = {
    convert.__name__: convert for convert in (table, matrix, xena_counts, libraries, unscaled)
}
