"""External validation: the paper's overlap of intervals, its threshold and its adjustments."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary
from helpers.evaluation.bootstrap import bootstrap_auc, independent_difference
from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import Evaluation, Result
from helpers.evaluation.splits import External, KFold
from helpers.models.components import PrincipalComponents
from helpers.models.recipe import Learned, Recipe, Sees, Training, layer
from helpers.models.steps import Impute, LassoSelect, sensitivity_cut_off
from helpers.models.transforms import settled
from helpers.studies.hgsc.design import ANCESTRY, GENOTYPES, SHIFTED_TYPES
from helpers.studies.hgsc.grid import interval_cells
from helpers.studies.hgsc.method import Method, headline_name, model_name, supports, types_of

SENSITIVITY = 0.9
N_COMPONENTS = 3
#: Whole sites are held out, the smallest first, until they hold this share of the patients.
HELD_OUT_SHARE = 1 / 3
HELD_OUT_SITES = "Held-out sites"
UNADJUSTED, BY_COMPONENTS, BY_GENOTYPES = "unadjusted", "components", "genotypes"


@dataclass(frozen=True)
class CohortMarkers(LassoSelect):
    """Keep the features by which a lasso tells validation patients from development patients."""

    sees: Sees = field(default=Sees.VALIDATION_FEATURES, kw_only=True)
    kind: ClassVar[str] = "telling cohorts apart"

    def fit(self, training: Training) -> Learned:
        return super().fit(replace(training, outcome=Binary(~training.in_development)))


def validation_designs(cohort: Cohort) -> dict[str, Cohort]:
    """For each validation by name, the development cohort that goes with it."""
    designs = dict.fromkeys(cohort.validation, cohort)
    if "site" in cohort.design:
        sites = cohort.column(cohort.design["site"]).astype(object)
        sizes = sites.value_counts().sort_index().sort_values(kind="stable").iloc[:-1]
        held = sizes.index[sizes.cumsum() - sizes < HELD_OUT_SHARE * cohort.n_patients]
        designs[HELD_OUT_SITES] = cohort.hold_out(sites.isin(held), HELD_OUT_SITES)
    return designs


def ancestry_covariates(pooled: Cohort) -> dict[str, Recipe]:
    """The paper's two adjustments, as far as the layers allow. Neither sees an outcome."""
    if GENOTYPES in pooled.layers:
        dosages = layer(GENOTYPES).then(Impute())
        components = PrincipalComponents(
            N_COMPONENTS, standardise=False, sees=Sees.VALIDATION_FEATURES
        )
        return {
            BY_COMPONENTS: dosages.then(components),
            BY_GENOTYPES: dosages.then(CohortMarkers()),
        }
    if ANCESTRY in pooled.layers:
        first = pooled.layer(ANCESTRY).values.columns[:N_COMPONENTS]
        return {BY_COMPONENTS: layer(ANCESTRY, first).then(Impute())}
    return {}


@dataclass(frozen=True, eq=False, kw_only=True)
class Validation:
    """The models rebuilt on what two cohorts share, tested within the first and on the second."""

    name: str
    #: Within the development cohort: every model as published, and the headline leak-free.
    as_published: Evaluation
    leak_free: Result
    #: On the validation cohort, by adjustment and model.
    external: Mapping[str, Evaluation]
    seed: int

    @property
    def key(self) -> str:
        """The start of this validation's keys in metrics.json and of its files' names."""
        return "_".join("".join(c if c.isalnum() else " " for c in self.name.lower()).split())

    @property
    def headline(self) -> str:
        return headline_name(self.as_published)

    @property
    def tested(self) -> Result:
        """The frozen headline model on the validation cohort."""
        return self.external[UNADJUSTED][self.headline]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each adjustment and model. The intervals are the paper's BCa."""
        inside = {name: bootstrap_auc(r, seed=self.seed) for name, r in self.as_published.items()}
        rows = {
            (adjustment, name): self._row(name, inside[name], result)
            for adjustment, evaluation in self.external.items()
            for name, result in evaluation.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["adjustment", "model"])

    def _row(self, name: str, inside: Interval, result: Result) -> dict[str, object]:
        outside, (split,) = bootstrap_auc(result, seed=self.seed), result.splits
        if settled(result.mean) == 1:  # every resample is perfect too, however few the patients
            outside = result.interval
        rule = _calls(result, _cut_off(result, split.test, split.test_output)).fractions()
        return {
            "development patients": len(split.train),
            "validation patients": len(split.test),
            **interval_cells("as published", inside),
            **interval_cells("validation", outside),
            **interval_cells("difference", independent_difference(outside, inside)),
            "overlap": bool(
                settled(min(inside.high, outside.high) - max(inside.low, outside.low)) >= 0
            ),
            "shifted": bool(set(types_of(name)) & set(SHIFTED_TYPES)),
            **{
                f"{measure} at the paper's threshold": hits / trials if trials else np.nan
                for measure, (hits, trials) in rule.items()
                if measure in ("sensitivity", "specificity", "NPV")
            },
        }

    def panels(self, *, every: bool = False) -> dict[str, pd.DataFrame]:
        """The models of each panel of the paper's Figure 4, or of `every` possible panel."""
        panels = {}
        for adjustment in self.external:
            rows = self.table.loc[adjustment]
            how = "Unadjusted" if adjustment == UNADJUSTED else f"With ancestry {adjustment}"
            some_shifted = 0 < rows["shifted"].sum() < len(rows)
            if every or adjustment == UNADJUSTED or not some_shifted:
                panels[f"{how}, all models"] = rows
            if some_shifted:
                panels[f"{how}, no methylation or lncRNA"] = rows[~rows["shifted"]]
        return panels

    def overlap_summary(self) -> pd.DataFrame:
        rows = {
            title: {
                "models": len(rows),
                "intervals overlap": int(rows["overlap"].sum()),
                "mean AUC as published": rows["as published"].mean(),
                "mean validation AUC": rows["validation"].mean(),
                "mean difference": rows["difference"].mean(),
                "clearly lower": int((settled(rows["difference, high"]) < 0).sum()),
            }
            for title, rows in self.panels(every=True).items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("models")

    def overlap_share(self, adjustment: str) -> float:
        """Among the models without methylation or lncRNA; NaN without that adjustment."""
        if adjustment not in self.external:
            return np.nan
        rows = self.table.loc[adjustment]
        return rows.loc[~rows["shifted"], "overlap"].mean()

    def headline_intervals(self) -> dict[str, Interval]:
        inside, outside = self.leak_free.interval, self.tested.interval
        published = bootstrap_auc(self.as_published[self.headline], seed=self.seed)
        intervals = {
            "as published": published,
            "leak-free": inside,
            "validation": outside,
            "validation minus as published": independent_difference(outside, published),
            "validation minus leak-free": independent_difference(outside, inside),
        }
        clinical = self.external[UNADJUSTED].get(model_name(["clinical"]))
        if clinical and clinical is not self.tested:
            intervals["validation gain on clinical"] = self.tested.minus(clinical)
        return intervals

    def thresholds(self) -> dict[str, Confusion]:
        """The headline model's calls on the validation cohort, by where its threshold was set."""
        (split,) = self.tested.splits
        cut_offs = {
            "as_published": _cut_off(self.tested, split.test, split.test_output),
            "leak_free": _cut_off(self.tested, split.train, split.train_output),
            "cross_validated": cross_validated_cut_off(self.leak_free),
        }
        return {key: _calls(self.tested, cut_off) for key, cut_off in cut_offs.items()}

    def threshold_table(self) -> pd.DataFrame:
        places = (
            "Validation cohort (as published)",
            "Training scores",
            "Training, out-of-fold scores",
        )
        rows = [confusion.row() for confusion in self.thresholds().values()]
        table = pd.DataFrame(rows, pd.Index(places, name="threshold chosen on"))
        return table[["sensitivity", "specificity", "NPV"]]

    def metrics(self) -> dict[str, float]:
        key = f"external.{self.key}"
        metrics = self.tested.interval.metrics(f"{key}.auc")
        metrics[f"{key}.n_patients"] = len(self.tested.splits[0].test)
        for adjustment in self.external:
            metrics[f"{key}.{adjustment}.mean_auc"] = self.table["validation"][adjustment].mean()
            metrics[f"{key}.{adjustment}.overlap_share"] = self.overlap_share(adjustment)
        for protocol, confusion in self.thresholds().items():
            for measure, interval in confusion.intervals().items():
                metrics[f"{key}.{protocol}.{measure.lower()}"] = interval.estimate
        return metrics


def validate(
    method: Method, cohort: Cohort, name: str, splitter: KFold, *, most_types: int, seed: int
) -> Validation | None:
    """Refit on the variables that both cohorts have; None if they share no usable type.

    The headline's leak-free estimate takes the splitter's repeats, and the grid a tenth of them.
    """
    pooled, other = cohort.pooled_with(name), cohort.validation[name]
    unrecorded = other.clinical.columns[other.clinical.isna().all()]
    pooled = replace(pooled, clinical=pooled.clinical.drop(columns=unrecorded, errors="ignore"))
    shared = pooled.take(np.arange(cohort.n_patients))

    def both_support(types: list[str]) -> bool:
        return supports(shared, types) and supports(other, types)

    models = {
        model: recipe
        for model, recipe in method.models(pooled, most_types).items()
        if both_support(types_of(model))
    }
    if not models:
        return None
    arms = {(UNADJUSTED, model): Arm(recipe) for model, recipe in models.items()}
    source = GENOTYPES if GENOTYPES in pooled.layers else ANCESTRY
    for adjustment, covariates in ancestry_covariates(pooled).items():
        leaks = covariates.leaks
        for model, recipe in models.items():
            if both_support([*types_of(model), source]):
                arms[adjustment, model] = Arm(method.adjusted(recipe, covariates), leaks)
    del pooled
    keyed = {f"{adjustment}: {model}": arm for (adjustment, model), arm in arms.items()}
    tested = evaluate(cohort, keyed, External(name), seed=seed, description="Validating")
    external: dict[str, dict[str, Result]] = {}
    for (adjustment, model), result in zip(arms, tested.values(), strict=True):
        external.setdefault(adjustment, {})[model] = result

    few, headline = -(-splitter.repeats // 10), Arm(models[headline_name(models)])
    within = {model: Arm.as_published(recipe, repeats=few) for model, recipe in models.items()}
    inside = evaluate(shared, within | {"leak_free": headline}, splitter, seed=seed)
    return Validation(
        name=name,
        as_published=inside.only(*models),
        leak_free=inside["leak_free"],
        external={adjustment: Evaluation(results) for adjustment, results in external.items()},
        seed=seed,
    )


def cross_validated_cut_off(result: Result) -> float:
    """The threshold from out-of-fold scores. A fit's own scores part the groups too cleanly."""
    tested = np.concatenate([split.test for split in result.splits])
    return _cut_off(result, tested, np.vstack([split.test_output for split in result.splits]))


def _cut_off(result: Result, patients: np.ndarray, output: np.ndarray) -> float:
    event = result.cohort.outcome.strata[patients] == 1
    return sensitivity_cut_off(output[:, 0], event, SENSITIVITY)


def _calls(result: Result, cut_off: float) -> Confusion:
    (split,) = result.splits
    called = settled(split.test_output[:, 0]) > settled(cut_off)
    return Confusion.of(result.cohort.outcome.strata[split.test], called)
