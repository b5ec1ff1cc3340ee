"""Tables of results as entries of metrics.json."""

import re

import pandas as pd


def key(*parts: object) -> str:
    """A dotted key: `key("sets", "clinical × expression")` is "sets.clinical_x_expression"."""
    words = (str(part).casefold().replace("×", "x") for part in parts)
    return ".".join(re.sub(r"[^\w.]+", "_", word).strip("_") for word in words)


def entries(prefix: str, table: pd.DataFrame | pd.Series) -> dict[str, float]:
    """Each number of a table, under the prefix, its row's labels and its column's name."""
    if isinstance(table, pd.DataFrame):
        table = table.select_dtypes("number").astype(object).stack(future_stack=True)
    return {
        key(prefix, *(labels if isinstance(labels, tuple) else [labels])): number
        for labels, number in table.dropna().items()
    }
