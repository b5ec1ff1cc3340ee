from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers.biology.enrichment import length_corrected, over_representation, preranked
from helpers.errors import InputError

GENES = pd.Index([f"G{i:04d}" for i in range(2000)])


def as_table(sets):
    rows = [(name, gene) for name, genes in sets.items() for gene in genes]
    return pd.DataFrame(rows, columns=["set", "gene"])


def random_sets(rng, n_sets):
    return {f"set {i}": list(rng.choice(GENES, rng.integers(15, 80), False)) for i in range(n_sets)}


def test_over_representation_by_hand_counts_only_tested_genes_once():
    selected = pd.Series([True] * 4 + [False] * 6, list("abcdefghij"))
    table = over_representation(selected, as_table({"s": [*"aabe", "untested"]}), sizes=(1, 9))
    p = (comb(3, 2) * comb(7, 2) + comb(3, 3) * comb(7, 1)) / comb(10, 4)
    assert_allclose(table.loc["s", ["size", "selected", "expected", "p"]], [3, 2, 1.2, p])


def test_length_correction_clears_a_set_of_long_genes_and_keeps_a_real_one():
    rng = np.random.default_rng(0)
    chance = np.linspace(0.05, 0.6, 2000)
    chance[::40] = 0.9
    selected, lengths = pd.Series(rng.random(2000) < chance, GENES), pd.Series(range(2000), GENES)
    sets = as_table({"long": GENES[-200:], "real": GENES[::40]})
    assert over_representation(selected, sets)["p"].max() < 1e-6
    corrected = length_corrected(selected, lengths, sets)["p"]
    assert corrected["long"] > 0.05
    assert corrected["real"] < 1e-6


def test_length_correction_changes_nothing_when_lengths_are_equal():
    rng = np.random.default_rng(1)
    selected, sets = pd.Series(rng.random(2000) < 0.3, GENES), as_table(random_sets(rng, 10))
    corrected = length_corrected(selected, pd.Series(1000, GENES), sets).sort_index()
    assert_allclose(
        corrected["p"], over_representation(selected, sets).sort_index()["p"], rtol=1e-6
    )


def test_no_selected_gene_enriches_nothing():
    selected, sets = pd.Series(False, GENES), as_table({"s": GENES[:30]})
    assert over_representation(selected, sets)["p"].item() == 1
    assert length_corrected(selected, pd.Series(range(2000), GENES), sets)["p"].item() == 1


def test_preranked_agrees_with_gseapy():
    import gseapy

    rng = np.random.default_rng(2)
    statistic, sets = pd.Series(rng.normal(size=2000), GENES), random_sets(rng, 20)
    statistic[sets["set 0"]] += 1
    statistic[sets["set 1"]] -= 1
    ours = preranked(statistic, as_table(sets), seed=0, n_permutations=2000)
    theirs = gseapy.prerank(statistic, sets, permutation_num=2000, threads=1, no_plot=True).res2d
    theirs = theirs.set_index("Term").loc[ours.index, ["ES", "NES", "NOM p-val", "FDR q-val"]]
    assert_allclose(ours["score"], theirs["ES"].astype(float), atol=1e-6)
    # The rest differ by Monte-Carlo error: about 1,000 random sets have each sign.
    assert_allclose(ours["normalised_score"], theirs["NES"].astype(float), rtol=0.04)
    assert_allclose(ours["p"], theirs["NOM p-val"].astype(float), atol=0.07)
    # An FDR jumps when two sets with like scores change places, so compare the typical gap.
    assert (ours["fdr"] - theirs["FDR q-val"]).abs().median() < 0.02
    assert np.sign(ours["normalised_score"][:2]).to_dict() == {"set 0": 1, "set 1": -1}


def test_preranked_p_values_are_uniform_on_noise():
    rng = np.random.default_rng(3)
    statistic = pd.Series(rng.normal(size=2000), GENES)
    p = preranked(statistic, as_table(random_sets(rng, 1000)), seed=0)["p"]
    assert (p < 0.1).mean() == pytest.approx(0.1, abs=0.035)


def test_other_identifiers_are_named():
    with pytest.raises(InputError, match=r"'7105'.*'G0000'"):
        over_representation(pd.Series(True, GENES), as_table({"s": ["7105"]}))
