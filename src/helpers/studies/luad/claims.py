"""Each number in the paper's results, beside ours, which are read from the run's metrics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.studies.claims import Above, Below, Claim, Within
from helpers.studies.luad.entries import key
from helpers.studies.luad.mechanisms import FDR, NAMED_CELLS, NAMED_GENES, NAMED_TERMS
from helpers.studies.luad.scores import CLN, EVERYONE, MUL, STAGES, TEST_SET
from helpers.studies.luad.variables import ADJUVANT, BASELINE

#: Three standard errors of a mean C over 30 splits, whose standard deviation is about 0.033.
C_TOLERANCE = 0.02
#: One model's AUC, on other patients than the paper's.
AUC_TOLERANCE = 0.05
#: Shares of the paper's figure: for what describes the cohort, and for what one model decides.
COHORT_TOLERANCE, MODEL_TOLERANCE = 0.1, 0.25

_PATIENTS = "The paper does not list its patients; we keep all who have the data."
_ONE_MODEL = "This and the claims below use the lambda.min models, a departure."
_REVERSED = "1 stands for the other direction."
_OVERLAP = "The paper names no test; ours allows for overlapping splits."


@dataclass(frozen=True)
class _Figures:
    """Metrics by key. One that the run did not produce is NaN."""

    metrics: Mapping[str, Any]

    def __call__(self, *parts: object) -> float:
        figure = self.metrics.get(key(*parts))
        return np.nan if figure is None else figure

    def both(self, pattern: str) -> tuple[float, float]:
        """The figures for a key with `{}` in place of the protocol."""
        return self(pattern.format("as_published")), self(pattern.format("leak_free"))


def paper_claims(metrics: Mapping[str, Any]) -> list[Claim]:
    """The claims in the paper's order."""
    parts = (_cohort, _models, _feature_sets, _scores, _recurrence, _biology)
    return [claim for part in parts for claim in part(_Figures(metrics))]


def _count(text: str, paper: int, share: float, *ours: float, note: str = "") -> Claim:
    rule = Within(paper, round(share * paper))
    return Claim(text, f"{paper:,}", rule, *ours, note=note, format=",.0f")


def _significant(text: str, *ours: float, limit: float = 0.05, note: str = "") -> Claim:
    paper = "significant" if limit == 0.05 else f"< {limit:g}"
    return Claim(text, paper, Below(limit), *ours, note=note, format=".2g")


def _cohort(ours: _Figures) -> Iterator[Claim]:
    for text, paper, name in (
        ("Patients", 408, "n_patients"),
        ("Recurrences", 164, "first_event.recurrence"),
        ("Deaths without recurrence", 45, "first_event.death"),
        ("Censored", 199, "first_event.censored"),
        ("Genes with expression", 60_483, "genes.expression.measured"),
        ("Genes with a mutation", 16_980, "genes.mutations.measured"),
        ("Genes that pass the expression filter", 7_401, "genes.expression.filtered"),
        ("Genes that pass the mutation filter", 271, "genes.mutations.filtered"),
        ("Training patients", 285, "splits.train.patients"),
        ("Test patients", 123, "splits.test.patients"),
        ("Median event-free days, training sets", 822, "splits.train.median_days"),
        ("Median event-free days, test sets", 834, "splits.test.median_days"),
    ):
        note = _PATIENTS if name.endswith("patients") else ""
        yield _count(text, paper, COHORT_TOLERANCE, ours(name), note=note)
    median, rule = ours("median_days"), Within(855, 163)
    note = "The rule is the paper's interval."
    yield Claim("Median event-free days", "809 (692 to 1,018)", rule, median, note=note)
    for side, name, printed in (("train", "training", 0.489), ("test", "test", 0.486)):
        share = ours("splits", side, "censored")
        yield Claim(f"Share censored, {name} sets", f"{printed}", Within(printed, 0.02), share)
    p = {name: ours("association", name, "p") for name in BASELINE | ADJUVANT}
    yield _significant("Stage is associated with the outcome: p", p.pop("stage"))
    treatment = np.fmin.reduce([p.pop(name) for name in ADJUVANT])
    yield _significant("So is adjuvant treatment: the smaller p of two", treatment)
    others = np.fmin.reduce(list(p.values()))
    text = "No other clinical variable is: the smallest p"
    yield Claim(text, "not significant", Above(0.05), others, format=".2g")


def _models(ours: _Figures) -> Iterator[Claim]:
    for text, paper, spread, published, leak_free in (
        ("the clinical variables", 0.624, 0.028, "with_adjuvant.clinical_only", "clinical_only"),
        ("all three types", 0.639, 0.033, "as_published", "leak_free"),
        ("all three, screened in training", 0.639, 0.033, "with_adjuvant.leak_free", "leak_free"),
    ):
        for rule, prefix in (("one-SE rule", "one_se."), ("lambda.min, a departure", "")):
            arms = (prefix + published, prefix + leak_free)
            empty = " and ".join(f"{ours(arm, 'n_empty'):.0f}" for arm in arms)
            yield Claim(
                f"Test C of {text} ({rule})",
                f"{paper} ± {spread}",
                Within(paper, C_TOLERANCE),
                ours(arms[0], "c_index"),
                ours(arms[1], "c_index"),
                note=f"Empty models: {empty} of {ours(arms[0], 'n_splits'):,.0f}.",
                format=".3f",
            )


def _feature_sets(ours: _Figures) -> Iterator[Claim]:
    def claim(text: str, paper: str, rule: Within | Below | Above, pattern: str) -> Claim:
        note = "One-SE rule. With lambda.min: {:+.3f} and {:+.3f}.".format(*ours.both(pattern))
        note = note if np.isfinite(ours.both(pattern)).all() else "These sets were not compared."
        return Claim(text, paper, rule, *ours.both(f"one_se.{pattern}"), note=note, format="+.3f")

    yield _count("Feature sets", 14, 0, ours("sets.n"))
    yield claim(
        "Clinical is the best single type: lead in C", "best", Above(0), "sets.lead.single.{}"
    )
    for text, paper, name in (
        ("Screening expression", 0.029, "screening_expression"),
        ("Screening mutations", 0.013, "screening_mutations"),
        ("Adding genes to the clinical variables", 0.015, "adding_genes_to_clinical"),
    ):
        gain = f"sets.gain.{name}.{{}}"
        # These gains are about the size of C_TOLERANCE, which would let no gain at all pass.
        yield claim(f"{text}: gain in C", f"{paper:+}", Within(paper, paper / 2), gain)
        p = ours.both(f"one_se.{gain}.p")
        yield _significant(f"{text}: p", *p, limit=0.001, note=_OVERLAP)
    text = "All three types are the best combination: lead in C"
    yield claim(text, "best", Above(0), "sets.lead.combined.{}")
    text = "Interactions add little: gain in C"
    yield claim(text, "limited", Below(0.01), "sets.gain.adding_interactions.{}")


def _scores(ours: _Figures) -> Iterator[Claim]:
    for score, paper in ((MUL, 0.638), (CLN, 0.622)):
        c_index, rule = ours("chosen", score, "test_c"), Within(paper, C_TOLERANCE)
        yield Claim(f"Test C of the {score}", f"{paper}", rule, c_index, note=_ONE_MODEL)
    for text, paper, name in (("Expressed", 13, "expression"), ("Mutated", 10, "mutations")):
        n_genes = ours("chosen", MUL, name)
        yield _count(f"{text} genes in the {MUL}", paper, MODEL_TOLERANCE, n_genes)

    def p_values(model: str, score: str) -> np.ndarray:
        """A score that points the wrong way is not significant, however small its p."""
        ratios, p = (ours.both(f"{model}.{score}.{name}") for name in ("hazard_ratio", "p"))
        return np.where(np.less(ratios, 1), 1.0, p)

    def significant(text: str, model: str) -> Claim:
        p = p_values(model, MUL)
        return _significant(f"{text}: p of the {MUL}", *p, note=_REVERSED if (p == 1).any() else "")

    def lead(text: str, model: str) -> Claim:
        ratios = p_values(model, MUL) / p_values(model, CLN)
        return Claim(f"{text}: ratio of p, mul to cln", "smaller", Below(1), *ratios, format=".2g")

    yield lead("Single Cox models", "cox.{}.single")
    yield significant("Joint Cox model", "cox.{}.joint")
    text, p = f"Joint Cox model: p of the {CLN}", p_values("cox.{}.joint", CLN)
    yield Claim(text, "not significant", Above(0.05), *p, format=".2g")
    for group in (EVERYONE, TEST_SET, *(f"Stage {stage}" for stage in STAGES)):
        yield significant(group, f"groups.{{}}.{group}")
        yield lead(group, f"groups.{{}}.{group}")
    for group, half, score, paper in (
        ("Stage IA", "high risk", MUL, 702),
        ("Stage IA", "high risk", CLN, 1255),
        ("Stage IIB", "low risk", MUL, 1146),
        ("Stage IIB", "low risk", CLN, 578),
    ):
        days = ours.both(f"groups.{{}}.{group}.{score}.median_days_{half}")
        yield _count(f"{group}, {half} by the {score}: median days", paper, MODEL_TOLERANCE, *days)


def _recurrence(ours: _Figures) -> Iterator[Claim]:
    excess = ours("naive_incidence.recurrence.1825") - ours("cumulative_incidence.recurrence.1825")
    text = "Kaplan-Meier overstates recurrence: excess at five years"
    yield Claim(text, "higher", Above(0), excess, format="+.3f")
    yield Claim("Share of events by day 2,000", "most", Above(0.5), ours("share_of_events_by.2000"))

    def auc(name: str) -> tuple[float, float]:
        return ours("recurrence_auc.as_published", name), ours(
            "recurrence_auc.leak_free_over_splits", name
        )

    for score, paper in ((MUL, 0.772), (CLN, 0.646)):
        yield Claim(
            f"Mean time-dependent AUC of the {score}",
            f"{paper}",
            Within(paper, AUC_TOLERANCE),
            *auc(f"{score}.auc"),
            note="All patients, half-yearly to five years. Leak-free: the mean over splits.",
            format=".3f",
        )
    text = f"The {MUL} has the higher AUC: gap"
    yield Claim(text, "+0.126", Above(0), *auc("difference.auc"), format="+.3f")
    yield _significant("The AUCs differ: p", *auc("difference.p"), limit=0.001)


def _biology(ours: _Figures) -> Iterator[Claim]:
    def counted(name: str) -> tuple[float, float]:
        return ours("halves", EVERYONE, name), ours("halves.out_of_sample_scores", name)

    for half in ("higher risk", "lower risk"):
        yield _count(f"Patients at {half}", 204, COHORT_TOLERANCE, *counted(half), note=_PATIENTS)
    yield _count(
        "Genes that pass the count filter", 15_507, COHORT_TOLERANCE, counted("genes tested")[0]
    )
    yield _count("Differentially expressed genes", 7_250, MODEL_TOLERANCE, *counted("differing"))
    enriched, note = ours("enrichment.n_enriched.every_method"), "Read as enriched by every method."
    yield _count("Enriched GO terms", 2, MODEL_TOLERANCE, enriched, note=note)
    for (term, name), paper in zip(NAMED_TERMS.items(), ("< 0.001", "0.001"), strict=True):
        fdr = ours("enrichment", term, "fdr")
        text, paper = f"{term} {name} is enriched: FDR", f"significant ({paper})"
        yield Claim(text, paper, Below(FDR), fdr, note=note, format=".2g")
    note = "The public ImmPort list is a reduced one, of 1,308 genes."
    yield _count("Immune genes among them", 519, MODEL_TOLERANCE, ours("immune_genes.n"), note=note)
    in_stages = ours("immune_genes.n_in_every_stage")
    yield _count("Those that also differ within IIB and IIIA", 5, MODEL_TOLERANCE, in_stages)
    for gene, direction in NAMED_GENES.items():
        change, fdr = (ours("named_genes", gene, name) for name in ("log2_fold_change", "fdr"))
        text = f"{gene} is {'up' if direction > 0 else 'down'} at higher risk: FDR"
        note = _REVERSED if change * direction < 0 else ""
        yield _significant(text, 1.0 if note else fdr, note=note)
    for cells in NAMED_CELLS:
        fdrs = ours.both(f"cell_fractions.{{}}.depletion_fdr.{cells}")
        note = f"Needs a signature matrix with {cells}: LM22 has them, TIL10 does not."
        note = note if np.isnan(fdrs[0]) else _REVERSED
        yield _significant(f"Fewer {cells} at higher risk: FDR", *fdrs, note=note)
