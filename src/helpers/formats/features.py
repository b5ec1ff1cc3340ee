"""One name for each feature of a matrix."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from helpers.errors import listing
from helpers.formats.cells import TOTAL
from helpers.formats.matrices import Matrix

_ENSEMBL_VERSION = re.compile(r"(ENS[A-Z]*[GT]\d{11})\.\d+")
_DATES = (
    re.compile(r"0?(?P<day>\d\d?)[-. ]+(?P<month>Mar|Sep|Oct|Dec)(?:-\d\d)?", re.IGNORECASE),
    re.compile(r"(?P<month>Mar|Sep|Oct|Dec)-0?(?P<day>\d\d?)"),
    re.compile(r"\d{4}-(?P<month>\d\d)-0?(?P<day>\d\d?)"),
)
#: The dates that only one human gene symbol turns into. 1-Mar is MARC1 or MARCH1, and so on.
_SYMBOLS = {
    **{(month, day): f"MARCH{day}" for month in ("mar", "03") for day in range(3, 12)},
    **{(month, day): f"SEPT{day}" for month in ("sep", "09") for day in range(1, 15)},
    **{(month, 15): "SEP15" for month in ("sep", "09")},
    **{(month, 1): "DEC1" for month in ("dec", "12")},
}
_COUNTERS = ("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_")


def tidy_features(
    matrix: Matrix, *, repeats: Literal["mean", "sum"] = "mean"
) -> tuple[Matrix, list[str]]:
    """The matrix with unique feature names, and a sentence for each rule that changed it.

    Ensembl versions are cut off. A symbol that a spreadsheet made a date is restored if only one
    gene fits. Other dates, nameless rows, totals, `_PAR_Y` copies and HTSeq's counters are left
    out. Features that then share a name are averaged (or summed) within each sample, which learns
    nothing from other samples.
    """
    names = []
    changed: dict[str, list[str]] = {}
    for written in matrix.values.columns:
        name, rule = tidy_name(written)
        names.append(name)
        if rule:
            changed.setdefault(rule, []).append(written)
    index = pd.Index(names, dtype=object)
    first = ~index.duplicated() & (index != "")
    shared = index.duplicated(keep=False) & (index != "")
    if not changed and not shared.any():
        return matrix, []
    numbers = matrix.values.to_numpy()
    kept = numbers if first.all() else numbers[:, first]
    if shared.any():
        groups = pd.DataFrame(numbers[:, shared].T).groupby(index[shared])
        merged = groups.mean() if repeats == "mean" else groups.sum(min_count=1)
        kept[:, index[first].get_indexer(merged.index)] = merged.to_numpy().T
        verb = "Averaged" if repeats == "mean" else "Summed"
        changed[f"{verb} the repeats of a feature"] = list(merged.index)
    values = pd.DataFrame(kept, index=matrix.values.index, columns=index[first], copy=False)
    described = matrix.features
    if described is not None:
        described = described.iloc[np.flatnonzero(first)].set_axis(index[first])
    notes = [f"{rule}: {listing(held, limit=3)}." for rule, held in changed.items()]
    return Matrix(values, described), notes


def tidy_name(name: str) -> tuple[str, str]:
    """The name to use (empty to leave the feature out), and the rule that changed it."""
    if not name:
        return "", "Left out features without a name"
    if TOTAL.fullmatch(name):
        return "", "Left out a summary"
    if name.endswith("_PAR_Y"):
        return "", "Left out the Y chromosome's copies of pseudoautosomal genes"
    if name.startswith(_COUNTERS):
        return "", "Left out HTSeq's counts of unassigned reads"
    if match := _ENSEMBL_VERSION.fullmatch(name):
        return match[1], "Cut the version off Ensembl ids"
    for pattern in _DATES:
        if match := pattern.fullmatch(name):
            if symbol := _SYMBOLS.get((match["month"].lower(), int(match["day"]))):
                return symbol, "Restored gene symbols that a spreadsheet had made dates"
            return "", "Left out gene symbols made dates that fit several genes"
    return name, ""
