"""Matching the gene symbols of a reference to a layer's features."""

import pandas as pd

from helpers.cohorts.layers import Layer


def as_features(symbols: pd.Index, layer: Layer) -> pd.Index:
    """Each symbol as the layer names that gene; one that the layer lacks stays as it is.

    Symbols change over the years, so one that is not a feature's name is looked up in the
    layer's optional `alias` annotation.
    """
    if layer.features is None or "alias" not in layer.features:
        return symbols
    aliases = layer.features["alias"].dropna().drop_duplicates()
    aliases = aliases[~aliases.isin(layer.values.columns)]
    renamed = dict(zip(aliases, aliases.index, strict=True))
    return pd.Index([renamed.get(symbol, symbol) for symbol in symbols], name=symbols.name)
