"""How much each leaked step adds to a model's apparent performance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.metrics import measure
from helpers.evaluation.protocols import Arm
from helpers.evaluation.results import Result
from helpers.evaluation.splits import Splitter
from helpers.models.recipe import Recipe

LEAK_FREE, APPARENT = "leak-free", "scoring the training patients"


@dataclass(frozen=True, eq=False)
class Optimism:
    """Results as one more kind of step at a time, in the model's order, sees the test patients."""

    stages: dict[str, Result]

    @property
    def metric(self) -> str:
        return self.stages[LEAK_FREE].metric

    @property
    def outputs(self) -> dict[str, int]:
        """The columns to judge: a cut-off changes the risk groups, and not the score."""
        columns = list(self.stages[LEAK_FREE].splits[0].columns)
        return {"score": 0} | (
            {"risk groups": columns.index("high_risk")} if "high_risk" in columns else {}
        )

    def table(self) -> pd.DataFrame:
        """For each output and stage: the mean, what the stage `adds`, and that gain's interval."""
        return pd.concat(
            {name: self._of(column) for name, column in self.outputs.items()},
            names=["output", "stage"],
        )

    def _of(self, column: int) -> pd.DataFrame:
        *_, last = self.stages.values()
        outcome = last.cohort.outcome
        values = {
            name: np.array(
                [measure(outcome.take(s.test), s.test_output[:, column:]) for s in result.splits]
            )
            for name, result in self.stages.items()
        }
        values[APPARENT] = np.array(
            [measure(outcome.take(s.train), s.train_output[:, column:]) for s in last.splits]
        )
        rows, before = {}, None
        for name, now in values.items():
            gain = (
                Interval(np.nan, np.nan, np.nan)
                if before is None
                else last.over_splits(now - before)
            )
            rows[name], before = (np.nanmean(now), gain.estimate, gain.low, gain.high), now
        return pd.DataFrame.from_dict(
            rows, "index", columns=["mean", "adds", "95% low", "95% high"]
        )

    def metrics(self, key: str = "optimism") -> dict[str, float]:
        gains = self.table()["adds"].dropna().items()
        return {
            f"{key}.{output}.{stage}".replace(" ", "_"): gain for (output, stage), gain in gains
        }


def optimism_by_step(
    cohort: Cohort, model: Recipe, splitter: Splitter, *, seed: int, repeats: int | None = None
) -> Optimism:
    """Let the steps that declare a leak see more, one kind after another, on the same splits."""
    kinds, arm = model.leaks, Arm(model, repeats=repeats)
    arms = {LEAK_FREE: arm} | {
        kind: replace(arm, leaks=kinds[: i + 1]) for i, kind in enumerate(kinds)
    }
    return Optimism(dict(evaluate(cohort, arms, splitter, seed=seed, description="Optimism")))
