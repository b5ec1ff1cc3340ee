import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers.biology.cell_types import cell_fractions, compare_fractions
from helpers.cohorts.layers import Layer
from helpers.errors import InputError


@pytest.fixture
def known():
    """Five cell types with 20 marker genes each, mixed in known shares."""
    rng = np.random.default_rng(0)
    markers = 1 + 30 * np.repeat(np.eye(5), 20, axis=0)
    signature = pd.DataFrame(rng.lognormal(2, 0.5, (100, 5)) * markers).rename(index="g{}".format)
    shares = pd.DataFrame(rng.dirichlet(np.ones(5), 10))
    return signature, shares, shares @ signature.T


def test_matches_the_same_method_on_e1071(r_biology):
    svr = r_biology["svr"]
    found = cell_fractions(
        Layer(pd.DataFrame(svr["mixtures"]), "linear"), pd.DataFrame(svr["signature"])
    )
    # Both stop libsvm at a tolerance of 0.001.
    assert_allclose(found, svr["fractions"], atol=1e-3)


def test_recovers_pure_mixtures_on_either_scale_in_any_gene_order(known):
    signature, shares, mixtures = known
    for layer in Layer(7 * mixtures.iloc[:, ::-1], "linear"), Layer(np.log2(mixtures + 1), "log2"):
        assert_allclose(cell_fractions(layer, signature), shares, atol=0.01)


def test_withstands_noise_and_genes_that_the_tumour_expresses(known):
    signature, shares, mixtures = known
    mixtures *= np.random.default_rng(1).lognormal(0, 0.15, mixtures.shape)
    mixtures.iloc[:, :3] += 400
    assert (cell_fractions(Layer(mixtures, "linear"), signature) - shares).abs().mean(
        axis=None
    ) < 0.02


def test_a_patient_without_any_signature_gene_has_no_fractions(known):
    signature, _, mixtures = known
    mixtures.iloc[0] = 0
    assert list(cell_fractions(Layer(mixtures[:2], "linear"), signature)[0].isna()) == [True, False]


def test_refuses_what_would_give_wrong_fractions(known):
    signature, _, mixtures = known
    with pytest.raises(InputError, match="looks logged"):
        cell_fractions(Layer(mixtures, "linear"), np.log2(signature))
    with pytest.raises(InputError, match="Only 30 of the signature's 100"):
        cell_fractions(Layer(mixtures.iloc[:, :30], "linear"), signature)
    with pytest.raises(InputError, match="not 'counts'"):
        cell_fractions(Layer(mixtures.round(), "counts"), signature)


def test_comparison_matches_wilcox_test(r_biology):
    wilcoxon = r_biology["wilcoxon"]
    table = compare_fractions(pd.DataFrame(wilcoxon["fractions"]), pd.Series(np.arange(12) < 5))
    assert_allclose(table[["p", "fdr"]].T, [wilcoxon["p"], wilcoxon["fdr"]], rtol=1e-8)
