"""Every combination of types under each protocol, and the published protocol on pure noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.layers import Layer
from helpers.cohorts.simulation import feature_names, patient_ids
from helpers.evaluation.bootstrap import bootstrap_auc
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.protocols import PROTOCOL_NAMES, Arm
from helpers.evaluation.results import Evaluation, Result
from helpers.evaluation.splits import Splitter
from helpers.studies.hgsc.design import TYPES
from helpers.studies.hgsc.method import model_name, types_of
from helpers.studies.hgsc.response import non_response
from helpers.studies.hgsc.simulated import DEVELOPMENT_SIZE

#: The paper's Figure 3 shows the models above this AUC.
HIGH_AUC = 0.9


def with_controls(
    cohort: Cohort, arms: Mapping[str, Arm], splitter: Splitter, shuffles: int, seed: int
) -> tuple[Evaluation, Evaluation]:
    """The arms on the real outcomes, and on shuffled ones."""
    controls = {f"shuffled {name}": arm.shuffled(shuffles) for name, arm in arms.items()}
    ran = evaluate(cohort, {**arms, **controls}, splitter, seed=seed)
    return ran.only(*arms), Evaluation({name: ran[f"shuffled {name}"] for name in arms})


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    """Four evaluations of the same models, each keyed by the models' names."""

    as_published: Evaluation
    leak_free: Evaluation
    shuffled_as_published: Evaluation
    shuffled_leak_free: Evaluation
    seed: int

    @property
    def by_protocol(self) -> dict[str, Evaluation]:
        return {
            "as_published": self.as_published,
            "leak_free": self.leak_free,
            "permuted.as_published": self.shuffled_as_published,
            "permuted.leak_free": self.shuffled_leak_free,
        }

    @cached_property
    def ranking(self) -> list[str]:
        """The models from the best as published to the worst; ties stay in their first order."""
        return sorted(self.as_published, key=lambda name: -round(self.as_published[name].mean, 8))

    @cached_property
    def intervals(self) -> dict[str, dict[str, Interval]]:
        """By protocol and ranked model: the paper's BCa, and intervals that allow for refitting."""
        return {
            PROTOCOL_NAMES["as_published"]: {
                name: bootstrap_auc(self.as_published[name], seed=self.seed)
                for name in self.ranking
            },
            PROTOCOL_NAMES["leak_free"]: {
                name: self.leak_free[name].interval for name in self.ranking
            },
        }

    @property
    def patients(self) -> dict[str, int]:
        return {name: len(self.leak_free[name].patients) for name in self.ranking}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a model, as ranked. The gain over clinical data is on the patients of both."""
        published, leak_free = self.intervals.values()
        clinical = self.leak_free.get(model_name(["clinical"]))
        rows = {}
        for name in self.ranking:
            result = self.leak_free[name]
            rows[name] = {
                "patients": len(result.patients),
                **interval_cells("as published", published[name]),
                **interval_cells("leak-free", leak_free[name]),
                **(interval_cells("gain on clinical", result.minus(clinical)) if clinical else {}),
                "empty leak-free fits": result.n_empty,
                "shuffled, as published": self.shuffled_as_published[name].mean,
                "shuffled, leak-free": self.shuffled_leak_free[name].mean,
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    def best(self, count: int) -> pd.DataFrame:
        """The top of `table`, with each interval in one cell."""
        table = self.table.head(count).copy()
        for name in [name for name in table if f"{name}, low" in table]:
            limits = zip(
                table[name], table.pop(f"{name}, low"), table.pop(f"{name}, high"), strict=True
            )
            table[name] = [f"{Interval(*numbers):z.2f}" for numbers in limits]
        return table

    def summary(self) -> pd.DataFrame:
        """A row a protocol: how the models' AUCs are spread."""
        rows = {PROTOCOL_NAMES[key]: _spread(found) for key, found in self.by_protocol.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("protocol")
        return table.dropna(axis="columns", how="all")

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {"grid.n_models": len(self.ranking)}
        for key, evaluation in self.by_protocol.items():
            means = _means(evaluation)
            metrics[f"grid.{key}.mean_auc"] = means.mean()
            metrics[f"grid.{key}.best_auc"] = means.max()
            for name, result in evaluation.items():
                if len(types := types_of(name)) == 1:
                    metrics[f"{types[0]}.{key}.auc"] = result.mean
        return metrics


def interval_cells(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.estimate, f"{name}, low": interval.low, f"{name}, high": interval.high}


def _means(evaluation: Mapping[str, Result]) -> pd.Series:
    return pd.Series({name: result.mean for name, result in evaluation.items()}).round(10)


def _spread(evaluation: Evaluation) -> dict[str, float]:
    means, results = _means(evaluation), evaluation.values()
    return {
        "repeats": len(next(iter(results)).repeats),
        "lowest AUC": means.min(),
        "mean AUC": means.mean(),
        "highest AUC": means.max(),
        f"models above {HIGH_AUC}": int((means > HIGH_AUC).sum()),
        "share of fits empty": sum(r.n_empty for r in results)
        / sum(len(r.values) for r in results),
        "fits not converged": sum(result.n_unconverged for result in results),
        "largest Monte-Carlo error": pd.Series([result.mc_error for result in results]).max(),
    }


def noise_cohort(seed: int) -> Cohort:
    """The paper's 50 + 38 patients with its number of genes, none related to the outcome."""
    event = np.repeat([False, True], DEVELOPMENT_SIZE)
    patients, genes = patient_ids(len(event)), feature_names(TYPES["mrna"].n_initial, "F")
    noise = np.random.default_rng(seed).standard_normal((len(patients), len(genes)))
    return Cohort(
        name="Pure noise",
        kind="simulated",
        source="Independent standard normal values.",
        outcome=non_response(event),
        clinical=pd.DataFrame(index=patients),
        flow=PatientFlow("Simulated patients", len(patients)),
        layers={"mrna": Layer(pd.DataFrame(noise, patients, genes), "continuous")},
    )


def noise_summary(result: Result) -> dict[str, float]:
    """Over shuffles: the share that left an empty model, and the mean AUC with and without them."""
    empty = np.array([repeat.n_empty == len(repeat.values) for repeat in result.repeats])
    return {
        "noise.n_draws": len(empty),
        "noise.empty_share": empty.mean(),
        "noise.as_published.auc": result.mean,
        "noise.as_published.auc_if_not_empty": pd.Series(result.means[~empty]).mean(),
    }
