"""The biology behind the score: genes, gene sets and immune cells of the two risk halves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.biology.cell_types import cell_fractions
from helpers.biology.enrichment import length_corrected, over_representation, preranked
from helpers.biology.expression import MIN_GROUP_SIZE, differential_expression
from helpers.biology.symbols import as_features
from helpers.cohorts.cohort import Cohort
from helpers.models.fitting import fit
from helpers.models.recipe import Recipe
from helpers.studies.luad.entries import entries, key
from helpers.studies.luad.variables import COUNTS, EXPRESSION, GENE_SETS, IMMUNE_GENES, SIGNATURE

MEAN_COUNT_ABOVE = 15
FDR = 0.05
STAGES_COMPARED = ("IIB", "IIIA")

#: What the paper names: each gene with its direction in the higher-risk half.
NAMED_GENES = {"PTPN1": 1, "JAK1": 1, "JAG1": 1, "NENF": -1}
NAMED_TERMS = {
    "GO:0030198": "extracellular matrix organization",
    "GO:0043062": "extracellular structure organization",
}
#: Patterns that find the paper's cell types among a signature matrix's columns, as in LM22.
NAMED_CELLS = {"mast cells": r"(?i)\bmast", "activated NK cells": r"(?i)^(?=.*NK)(?=.*activated)"}


def arbitrary_score(cohort: Cohort, genes: Recipe, *, seed: int, n_genes: int = 13) -> pd.Series:
    """The sum of some of the recipe's genes, drawn at random and standardised: no outcome in it."""
    values = fit(genes, cohort, seed=seed).frame(cohort)
    drawn = values.sample(min(n_genes, values.shape[1]), axis="columns", random_state=seed)
    return (drawn / drawn.std()).sum(axis="columns")


def compare_halves(
    counts: pd.DataFrame, halves: Mapping[str, pd.Series]
) -> dict[str, pd.DataFrame]:
    """Differential expression for each division that leaves patients with counts on both sides."""
    tables = {}
    for name, high_risk in halves.items():
        counted = high_risk[high_risk.index.isin(counts.index)]
        if min(counted.sum(), (~counted).sum()) >= MIN_GROUP_SIZE:
            tables[name] = differential_expression(counts, counted)
    return tables


def expression_summary(
    halves: Mapping[str, pd.Series], tests: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    rows = {
        name: {
            "higher risk": halves[name].sum(),
            "lower risk": (~halves[name]).sum(),
            "genes tested": len(table),
            "differing": (differs := table["fdr"] < FDR).sum(),
            "up": (differs & (table["z"] > 0)).sum(),
        }
        for name, table in tests.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("halves")


def named_gene_metrics(prefix: str, tests: pd.DataFrame) -> dict[str, float]:
    return entries(prefix, tests.filter(items=NAMED_GENES, axis=0)[["log2_fold_change", "fdr"]])


def _reference(cohort: Cohort, name: str) -> pd.DataFrame:
    sets = cohort.tables[name]
    return sets.assign(gene=as_features(pd.Index(sets["gene"]), cohort.layer(COUNTS)))


def immune_overlap(
    cohort: Cohort, everyone: pd.DataFrame, stages: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """The immune genes that differ among all patients, and whether they do within each stage."""
    immune = everyone.index.isin(_reference(cohort, IMMUNE_GENES)["gene"])
    table = everyone.loc[immune & (everyone["fdr"] < FDR), ["log2_fold_change", "z", "fdr"]]
    within = pd.DataFrame({name: each["fdr"] < FDR for name, each in stages.items()}, table.index)
    table = table.join(within).assign(in_every_stage=within.all(axis="columns") & bool(stages))
    order = np.lexsort((-table["z"].abs().round(6), ~table["in_every_stage"]))
    return table.iloc[order].drop(columns="z")


def enrichment(cohort: Cohort, tests: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Each gene set's FDR by the paper's three methods; `fdr` is the largest of them.

    The correction for length is left out where the layer of counts has no `length` annotation.
    """
    sets, differs = _reference(cohort, GENE_SETS), tests["fdr"] < FDR
    overlap, ranked = over_representation(differs, sets), preranked(tests["z"], sets, seed=seed)
    fdrs = {"over-representation": overlap["fdr"]}
    genes = cohort.layer(COUNTS).features
    if genes is not None and "length" in genes.rename(columns=str.lower):
        lengths = pd.to_numeric(genes.rename(columns=str.lower)["length"], errors="coerce")
        fdrs["length-corrected"] = length_corrected(differs, lengths, sets)["fdr"]
    methods = pd.DataFrame({**fdrs, "GSEA": ranked["fdr"]})
    table = overlap[["size", "selected", "expected"]].join([ranked["normalised_score"], methods])
    table["fdr"] = methods.max(axis="columns")
    return table.iloc[np.argsort((table["fdr"] >= FDR).to_numpy(), kind="stable")]


def enrichment_metrics(table: pd.DataFrame) -> dict[str, float]:
    methods = table.filter(items=["over-representation", "length-corrected", "GSEA", "fdr"])
    counts = (methods < FDR).sum().rename({"fdr": "every method"})
    metrics = {"enrichment.n_tested": len(table), **entries("enrichment.n_enriched", counts)}
    for term in NAMED_TERMS:
        for fdr in table.loc[table.index.str.startswith(term), "fdr"]:
            metrics[key("enrichment", term, "fdr")] = fdr
    return metrics


def immune_fractions(cohort: Cohort) -> pd.DataFrame:
    expression, signature = cohort.layer(EXPRESSION), cohort.tables[SIGNATURE]
    return cell_fractions(expression, signature.set_axis(as_features(signature.index, expression)))


def depletion_metrics(prefix: str, comparison: pd.DataFrame) -> dict[str, float]:
    """For each named cell type that the signature has, the FDR of its depletion: 1 if enriched."""
    depleted = comparison["fdr"].where(comparison["chance_higher"] < 0.5, 1.0)
    fdrs = {name: depleted.filter(regex=pattern).min() for name, pattern in NAMED_CELLS.items()}
    return entries(f"{prefix}.depletion_fdr", pd.Series(fdrs)) | {
        f"{prefix}.n_differing": (comparison["fdr"] < FDR).sum()
    }
