"""How safely a call of low risk rules out node metastasis."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.intervals import Interval, proportion_interval
from helpers.evaluation.odds import odds_ratios
from helpers.evaluation.results import Result
from helpers.studies.endometrial.sets import RISK_FACTORS, SETS, VALIDATION, clinically_high_risk

LEVEL = 0.90
FEW_EVENTS = 10


def flagged(name: str, n_events: int) -> str:
    """A name that carries its warning into every table and figure."""
    return f"{name} [only {n_events} node-positive]" if n_events < FEW_EVENTS else name


@dataclass(frozen=True, eq=False)
class Calls:
    """Patients with a column `score` and a call, `high_risk`, beside their clinical facts."""

    name: str
    patients: pd.DataFrame

    @classmethod
    def of(cls, name: str, cohort: Cohort, output: pd.DataFrame) -> Self:
        facts = cohort.clinical[["set", *RISK_FACTORS]].assign(
            positive=cohort.outcome.y > 0, clinically_high=clinically_high_risk(cohort)
        )
        return cls(name, output[["score", "high_risk"]].astype({"high_risk": bool}).join(facts))

    @property
    def event(self) -> np.ndarray:
        return self.patients["positive"].to_numpy()

    @property
    def label(self) -> str:
        return flagged(self.name, int(self.event.sum()))

    @property
    def confusion(self) -> Confusion:
        return Confusion.of(self.event, self.patients["high_risk"])

    @property
    def among_clinically_high(self) -> Self:
        return replace(self, patients=self.patients[self.patients["clinically_high"]])

    def measures(self) -> dict[str, Interval]:
        """The usual five, and the two things that "false-negative rate" can mean."""
        counts = self.confusion
        missed = counts.false_negative
        return counts.intervals(level=LEVEL) | {
            "1 − sensitivity": proportion_interval(missed, self.event.sum(), level=LEVEL),
            "1 − NPV": proportion_interval(missed, counts.n_ruled_out, level=LEVEL),
        }

    def adjusted(self) -> Interval:
        """The odds ratio for one SD of the score, beside grade 3 and deep invasion."""
        score = self.patients["score"]
        terms = self.patients[list(RISK_FACTORS)].assign(score=score / (score.std() or 1))
        return odds_ratios(self.event, terms)["score"]


def calls_by_set(cohort: Cohort, output: pd.DataFrame) -> dict[str, Calls]:
    """The paper's model on each set and on all. Only the validation set took no part in it."""
    pooled = Calls.of("All three sets (comparison)", cohort, output)
    return {
        name: Calls(
            f"{name.capitalize()} set ({'leak-free' if name == VALIDATION else 'comparison'})",
            pooled.patients[pooled.patients["set"] == name],
        )
        for name in SETS
    } | {"pooled": pooled}


def nested_calls(result: Result) -> Calls:
    """Each patient's call in the first repeat, ranked by their place among the training scores."""
    tested = result.out_of_sample()
    output = tested.assign(score=tested["percentile"])
    return Calls.of("Nested cross-validation (leak-free)", result.cohort, output)


def clinical_rule(cohort: Cohort) -> Calls:
    high = pd.Series(clinically_high_risk(cohort), cohort.patients)
    output = pd.DataFrame({"score": high.astype(float), "high_risk": high})
    return Calls.of("Clinical rule: grade 3 or deep invasion", cohort, output)


def accuracy_table(calls: dict[str, Calls]) -> pd.DataFrame:
    rows = {
        group.label: {
            "patients": len(group.event),
            "node-positive": int(group.event.sum()),
            "ruled out": group.confusion.n_ruled_out,
            "missed": group.confusion.false_negative,
        }
        | {name: f"{interval:.0%}" for name, interval in group.measures().items()}
        for group in calls.values()
    }
    table = pd.DataFrame(rows).astype(str).rename_axis("measure")
    return table.replace("not estimable", "undefined")


def accuracy_metrics(calls: dict[str, Calls]) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for key, group in calls.items():
        metrics[f"{key}.n_ruled_out"] = group.confusion.n_ruled_out
        metrics[f"{key}.n_missed"] = group.confusion.false_negative
        for name, interval in group.confusion.intervals(level=LEVEL).items():
            metrics |= interval.metrics(f"{key}.{name.casefold()}")
    return metrics


def positives_needed(miss_rate: float, level: float = LEVEL) -> int:
    """Node-positive patients, none of them missed, for an exact upper limit under `miss_rate`."""
    return math.floor(math.log((1 - level) / 2) / math.log(1 - miss_rate)) + 1
