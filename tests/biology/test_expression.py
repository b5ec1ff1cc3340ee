import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers.biology.expression import differential_expression, well_counted
from helpers.biology.symbols import as_features
from helpers.cohorts.layers import Layer
from helpers.errors import InputError


@pytest.mark.parametrize("block", [150, 1000])
def test_matches_edger_with_patients_in_any_order(r_biology, monkeypatch, block):
    monkeypatch.setattr("helpers.biology.expression.GENES_IN_BLOCK", block)
    edger = r_biology["edger"]
    in_group = pd.Series(edger["group"]).astype(bool)[::-1]
    table = differential_expression(pd.DataFrame(edger["counts"]), in_group)
    assert_allclose(table["dispersion"], edger["dispersion"], rtol=1e-5)
    assert_allclose(table["log2_fold_change"], edger["log2_fold_change"], atol=1e-6)
    assert_allclose(np.log(table[["p", "fdr"]].T), np.log([edger["p"], edger["fdr"]]), atol=1e-4)
    assert (np.sign(table["z"]) == np.sign(edger["log2_fold_change"])).all()


def test_the_count_filter_needs_reads_in_everyone_and_a_mean_above_the_limit():
    counts = pd.DataFrame({"kept": [1, 30], "at the limit": [15, 15], "once absent": [0, 900]})
    assert list(well_counted(counts, mean_above=15)) == ["kept"]


def test_a_group_of_one_is_refused():
    with pytest.raises(InputError, match="groups of 1 and 3"):
        differential_expression(pd.DataFrame(np.ones((4, 3))), pd.Series([True] + [False] * 3))


def test_a_gene_without_reads_in_one_group_is_refused():
    counts = pd.DataFrame({"A": [5, 6, 7, 8], "B": [0, 0, 3, 4]})
    with pytest.raises(InputError, match="no reads in one of the groups"):
        differential_expression(counts, pd.Series([False, False, True, True]))


def test_an_old_symbol_finds_its_gene_unless_another_gene_now_has_it():
    aliases = pd.DataFrame({"alias": ["OLD", "NEW"]}, ["NEW", "OTHER"])
    layer = Layer(pd.DataFrame(1.0, ["p"], aliases.index), "linear", aliases)
    assert list(as_features(pd.Index(["OLD", "NEW", "ABSENT"]), layer)) == ["NEW", "NEW", "ABSENT"]
