"""Gene fusions called by STAR-Fusion."""

from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.formats.cells import as_numbers, fold
from helpers.formats.tables import read_table

_SAMPLE_COLUMNS = ("sample", "#sample", "sample_id", "tumor_id")


def read_star_fusion(path: Path | str, *, sample: str | None = None) -> pd.DataFrame:
    """One row a call: `sample`, `fusion` (as `BCR--ABL1`), `junction_reads`, `spanning_reads`.

    The calls are those of `sample`, or else, in a merged table, of the samples that it names.
    """
    table = read_table(path, text=True, header="JunctionReadCount")
    columns = {fold(name): table[name] for name in table}
    fusion = columns.get("#fusionname", columns.get("fusionname"))
    if fusion is None or "spanningfragcount" not in columns:
        raise InputError(f"{path} lacks STAR-Fusion's '#FusionName' or 'SpanningFragCount'.")
    owner = sample or next((columns[name] for name in _SAMPLE_COLUMNS if name in columns), None)
    if owner is None:
        raise InputError(
            f"{path} does not say whose calls it holds. Add a column 'Sample', or name a file for "
            "each sample with a pattern such as fusions/*.tsv."
        )
    calls = pd.DataFrame(
        {
            "sample": owner,
            "fusion": fusion,
            "junction_reads": as_numbers(columns["junctionreadcount"], path),
            "spanning_reads": as_numbers(columns["spanningfragcount"], path),
        }
    )
    if calls[["sample", "fusion"]].isna().any(axis=None):
        raise InputError(
            f"{path} has a call without a sample or a name. Fill in or remove its row."
        )
    return calls
