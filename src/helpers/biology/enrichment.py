"""Three tests of gene sets, offline, with the tested genes as the background.

Gene sets are a table with one row for each `set` and `gene`. All three tests treat genes as
independent, which co-expressed genes are not: read their p-values as a ranking.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.interpolate import BSpline
from scipy.optimize import nnls

from helpers.errors import InputError, listing

#: The fewest and most tested genes that a set may hold: GSEA's defaults.
SET_SIZES = (15, 500)


def over_representation(
    selected: pd.Series, gene_sets: pd.DataFrame, *, sizes: tuple[int, int] = SET_SIZES
) -> pd.DataFrame:
    """Fisher's one-sided test, as in Enrichr. `selected` marks some of the tested genes."""
    table, _ = _overlaps(selected, gene_sets, sizes)
    p = stats.hypergeom.sf(table["selected"] - 1, len(selected), table["size"], selected.sum())
    return _with_fdr(table, p)


def length_corrected(
    selected: pd.Series,
    lengths: pd.Series,
    gene_sets: pd.DataFrame,
    *,
    sizes: tuple[int, int] = SET_SIZES,
) -> pd.DataFrame:
    """Over-representation allowing for long genes being easier to detect, as in GOseq.

    The chance of selection is a monotone spline in length, and a set's count is referred to
    Wallenius's distribution with the odds that its genes' lengths give it. Genes of unknown
    length are left out.

    In that distribution a gene of weight w escapes selection with chance exp(-wt), so the odds
    are a ratio of log(1 - chance). GOseq takes the ratio of the chances, which is the same when
    few genes are selected and corrects too little when many are.
    """
    selected, lengths = selected.align(lengths.dropna(), join="inner")
    table, members = _overlaps(selected, gene_sets, sizes)
    chance = _chance_of_selection(selected.to_numpy(dtype=float), lengths.to_numpy(dtype=float))
    inside, size = members @ chance, table["size"].to_numpy()
    odds = np.log1p(-inside / size) / np.log1p(-(chance.sum() - inside) / (len(selected) - size))
    p = stats.nchypergeom_wallenius.sf(
        table["selected"] - 1, len(selected), size, selected.sum(), odds
    )
    return _with_fdr(table.assign(length_odds=odds), p)


def preranked(
    statistic: pd.Series,
    gene_sets: pd.DataFrame,
    *,
    seed: int,
    n_permutations: int = 1000,
    sizes: tuple[int, int] = SET_SIZES,
) -> pd.DataFrame:
    """Pre-ranked GSEA (Subramanian et al., PNAS 2005) on a signed statistic for each gene.

    A set's null distribution depends only on its size, so sets of one size share their random
    sets. `fdr` is GSEA's own, from the normalised scores of all sets.
    """
    ranked = statistic.round(8).sort_index().sort_values(ascending=False, kind="stable")
    table, members = _membership(ranked.index, gene_sets, sizes)
    weights, size = ranked.abs().to_numpy(), table["size"].to_numpy()
    rng = np.random.default_rng(seed)
    drawn = np.array(
        [rng.choice(len(ranked), size.max(), replace=False) for _ in range(n_permutations)],
        dtype=np.int32,
    )
    score, null = np.empty(len(table)), np.empty((len(table), n_permutations))
    for n_genes in np.unique(size):
        rows = np.flatnonzero(size == n_genes)
        score[rows] = _enrichment_scores(members[rows].indices.reshape(-1, n_genes), weights)
        null[rows] = _enrichment_scores(drawn[:, :n_genes], weights)

    normalised, p, fdr = np.full((3, len(table)), np.nan)
    for sign in (1, -1):
        rows, alike = np.flatnonzero((score >= 0) == (sign > 0)), sign * null > 0
        n_alike = alike.sum(axis=1)
        # Where no random set had this sign, the size of those with the other sign must serve.
        typical = np.abs(null).mean(axis=1, where=alike | (n_alike == 0)[:, None])
        observed = np.abs(score[rows]) / typical[rows]
        as_extreme = (sign * null[rows] >= np.abs(score[rows, None])).sum(axis=1)
        normalised[rows], p[rows] = sign * observed, (1 + as_extreme) / (1 + n_alike[rows])
        by_chance = np.append(np.abs(null / typical[:, None])[alike], np.inf)
        fdr[rows] = _share_reaching(by_chance, observed) / _share_reaching(observed, observed)
    table = table.assign(score=score, normalised_score=normalised, p=p, fdr=fdr.clip(max=1))
    return table.iloc[np.argsort(-np.abs(normalised).round(8), kind="stable")]


def _enrichment_scores(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The running sum's largest excursion for each row of ranks. It turns only at a member."""
    ranks = np.sort(ranks, axis=1)
    steps = weights[ranks] + np.finfo(float).tiny
    steps /= steps.sum(axis=1, keepdims=True)
    n_members = ranks.shape[1]
    after = steps.cumsum(axis=1) - (ranks - np.arange(n_members)) / (len(weights) - n_members)
    highest, lowest = after.max(axis=1), (after - steps).min(axis=1)
    return np.where(highest > -lowest, highest, lowest)


def _share_reaching(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return (len(values) - np.searchsorted(np.sort(values), thresholds)) / len(values)


def _membership(
    genes: pd.Index, gene_sets: pd.DataFrame, sizes: tuple[int, int]
) -> tuple[pd.DataFrame, sparse.csr_array]:
    """The sets of a testable size, by name, and which of `genes` each holds."""
    known = gene_sets[gene_sets["gene"].isin(genes)].drop_duplicates(["set", "gene"])
    rows, names = pd.factorize(known["set"], sort=True)
    size = np.bincount(rows, minlength=len(names))
    testable = np.flatnonzero((size >= sizes[0]) & (size <= sizes[1]) & (size < len(genes)))
    if not len(testable):
        raise InputError(
            f"No gene set holds {sizes[0]} to {sizes[1]} of the tested genes. The sets name genes "
            f"like {listing(gene_sets['gene'][:3])} and the data like {listing(genes[:3])}: "
            "use the same kind of identifier in both."
        )
    places = (rows, genes.get_indexer(known["gene"]))
    members = sparse.csr_array((np.ones(len(known)), places), shape=(len(names), len(genes)))
    return pd.DataFrame({"size": size}, names.rename("set")).iloc[testable], members[testable]


def _overlaps(
    selected: pd.Series, gene_sets: pd.DataFrame, sizes: tuple[int, int]
) -> tuple[pd.DataFrame, sparse.csr_array]:
    table, members = _membership(selected.index, gene_sets, sizes)
    found = (members @ selected.to_numpy(dtype=float)).astype(int)
    return table.assign(selected=found, expected=table["size"] * selected.mean()), members


def _chance_of_selection(selected: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The better of a rising and a falling cubic spline, with six knots at quantiles of length."""
    quantile = stats.rankdata(lengths) / len(lengths)
    knots = np.r_[0, 0, 0, np.linspace(0, 1, 6), 1, 1, 1]
    basis = BSpline.design_matrix(quantile, knots, 3).toarray()
    # Running sums of B-splines are monotone, and so is any positive mixture of them.
    shapes = basis[:, ::-1].cumsum(axis=1), basis.cumsum(axis=1)
    fits = [shape @ nnls(shape, selected)[0] for shape in shapes]
    best = min(fits, key=lambda fit: np.square(fit - selected).sum())
    return best.clip(1 / len(lengths), 1 - 1 / len(lengths))


def _with_fdr(table: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    p = p.clip(0, 1)
    tested = table.assign(p=p, fdr=stats.false_discovery_control(p))
    return tested.iloc[np.argsort(np.log(p + np.finfo(float).tiny).round(6), kind="stable")]
