"""Race the estimators and the Cox screen against R, and check that the answers are as good.

    python benchmarks/kernels.py --rscript PATH [--set core|studies|stress ...]

PATH is an Rscript with glmnet 5.0 or later, survival and jsonlite. Both sides get the same
simulated data and folds, and one thread. The exit status is 1 if a race misses its target.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from kernels_data import Inputs, events
from racing import Outcome, cpu_seconds, report, run_r

from helpers.models import CoxNetCV, LogisticNetCV, cox_screen
from helpers.models.net import fit_path

SCRIPT = Path(__file__).with_suffix(".R")
#: Objectives this close are equal. Where R is exact, as at an empty model, we can only tie.
OBJECTIVE_TOLERANCE = 1e-9
P_VALUE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class NetRace:
    """An estimator, on its whole path, against `cv.glmnet`."""

    inputs: Inputs
    ties: str = "efron"
    alpha_search: bool = False

    def run(self, rscript: str, rng: np.random.Generator, repeats: int) -> Outcome:
        X, y = self.inputs.draw(rng)
        task, target, alphas = "Binomial lasso, 10-fold CV", 4, np.ones(1)
        estimator: LogisticNetCV | CoxNetCV = LogisticNetCV()
        if self.alpha_search:
            task, target, alphas = "Cox, 11 alphas × 20-fold CV", 20, np.linspace(0, 1, 11)
            estimator = CoxNetCV(cv=20, l1_ratio=list(alphas), ties=self.ties)
        elif self.inputs.survival:
            task, estimator = "Cox lasso, 3-fold CV", CoxNetCV(ties=self.ties)
        seconds = cpu_seconds(lambda: estimator.fit(X, y), repeats)
        theirs = run_r(
            rscript,
            SCRIPT,
            "net_cv",
            x=X,
            event=events(y),
            folds=estimator.folds_ + 1,
            alphas=alphas,
            efron=self.ties == "efron",
            repeats=repeats,
            **({"time": y["time"]} if self.inputs.survival else {}),
        )
        excess = -np.inf
        for alpha, path in zip(alphas, theirs["paths"], strict=True):
            lambdas = np.array(path["lambdas"])
            ours = fit_path(X, y, l1_ratio=alpha, ties=self.ties, lambdas=lambdas)
            both = [(ours.coefs, ours.intercepts), (np.array(path["coefs"]), path["intercepts"])]
            mine, others = (objective(X, y, *fit, lambdas, alpha, self.ties) for fit in both)
            excess = np.max(mine - others, initial=excess)  # keeps a NaN, which fails the race
        return Outcome(
            task + f" ({self.ties.title()})" * self.inputs.survival,
            str(self.inputs),
            theirs["seconds"],
            seconds,
            target,
            f"objective ≤ R's {excess:+.0e}",
            bool(excess <= OBJECTIVE_TOLERANCE and estimator.converged_),
        )


@dataclass(frozen=True)
class ScreenRace:
    """`cox_screen` against a loop of `coxph.fit`."""

    inputs: Inputs

    def run(self, rscript: str, rng: np.random.Generator, repeats: int) -> Outcome:
        X, y = self.inputs.draw(rng)
        seconds = cpu_seconds(lambda: cox_screen(X, y), repeats)
        theirs = run_r(
            rscript, SCRIPT, "cox_screen", x=X, event=y["event"], time=y["time"], repeats=repeats
        )
        ours, p = cox_screen(X, y), np.array(theirs["p"])
        # Where the likelihood has no maximum, each side stops somewhere else with p near 1.
        unbounded = (ours["se"] * X.std(axis=0) > 100) & (p > 0.9) & (ours["p"] > 0.9)
        gap = np.abs(ours["p"] - p)[~unbounded].max()
        return Outcome(
            "Cox screen",
            str(self.inputs),
            theirs["seconds"],
            seconds,
            30,
            f"p within {gap:.0e}",
            bool(gap <= P_VALUE_TOLERANCE),
        )


def objective(
    X: np.ndarray,
    y: np.ndarray,
    coefs: np.ndarray,
    intercepts: np.ndarray,
    lambdas: np.ndarray,
    alpha: float,
    ties: str,
) -> np.ndarray:
    """glmnet's objective at each penalty, from the definitions and with none of the kernels."""
    eta, weights = X @ coefs.T + intercepts, coefs * X.std(axis=0)
    loss = -events(y).astype(float) @ eta
    if y.dtype.names is None:
        loss += np.logaddexp(0, eta).sum(axis=0)
    else:
        for time in np.unique(y["time"][y["event"]]):
            failing = (y["time"] == time) & y["event"]
            departed = np.arange(failing.sum())[:, None] / failing.sum() * (ties == "efron")
            at_risk = y["time"] >= time
            top = eta[at_risk].max(axis=0)  # where glmnet diverges, its risks would overflow
            total, tied = (np.exp(eta[rows] - top).sum(axis=0) for rows in (at_risk, failing))
            loss += (top + np.log(total - departed * tied)).sum(axis=0)
    penalty = alpha * np.abs(weights).sum(axis=1) + (1 - alpha) / 2 * (weights**2).sum(axis=1)
    return loss / len(X) + lambdas * penalty


RACES: dict[str, list[NetRace | ScreenRace]] = {
    "core": [
        NetRace(Inputs(88, 2214, False)),
        NetRace(Inputs(338, 5000, False)),
        NetRace(Inputs(285, 60, True), "breslow"),
        NetRace(Inputs(285, 60, True)),
        NetRace(Inputs(285, 7401, True), "breslow"),
        NetRace(Inputs(285, 7401, True)),
        ScreenRace(Inputs(285, 7401, True)),
        NetRace(Inputs(71, 9, True), "breslow", alpha_search=True),
        NetRace(Inputs(71, 9, True), alpha_search=True),
    ],
    "studies": [
        *(NetRace(Inputs(343, p, True), "breslow") for p in (15, 130, 2000)),
        NetRace(Inputs(343, 320, True, sparse=True), "breslow"),
        *(NetRace(Inputs(80, p, False)) for p in (20, 100, 1200)),
        *(NetRace(Inputs(200, p, False)) for p in (10, 100, 1000)),
    ],
    "stress": [
        NetRace(Inputs(880, 2214, False)),
        NetRace(Inputs(88, 22140, False)),
        NetRace(Inputs(338, 1000, False, sparse=True)),
        NetRace(Inputs(2850, 60, True), "breslow"),
        NetRace(Inputs(285, 600, True), "breslow"),
        NetRace(Inputs(285, 600, True, tied=True), "breslow"),
        NetRace(Inputs(285, 600, True, tied=True)),
        ScreenRace(Inputs(2850, 7401, True)),
        ScreenRace(Inputs(285, 74010, True)),
        ScreenRace(Inputs(285, 7401, True, sparse=True)),
        ScreenRace(Inputs(285, 7401, True, tied=True)),
        NetRace(Inputs(710, 9, True), "breslow", alpha_search=True),
        NetRace(Inputs(71, 90, True), "breslow", alpha_search=True),
    ],
}


def race(rscript: str, sets: list[str], *, seed: int = 0, repeats: int = 3) -> Iterator[Outcome]:
    for name in sets:
        for entry in RACES[name]:
            yield entry.run(rscript, np.random.default_rng(seed), repeats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--set", dest="sets", nargs="+", choices=RACES, default=["core"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    versions = run_r(options.rscript, SCRIPT, "versions")
    if int(versions["glmnet"].split(".")[0]) < 5:
        parser.error(
            f"{options.rscript} has glmnet {versions['glmnet']}. Name one with 5.0 or later."
        )
    print(", ".join(f"{name} {version}" for name, version in versions.items()), end="\n\n")
    return report(race(options.rscript, options.sets, seed=options.seed, repeats=options.repeats))


if __name__ == "__main__":
    sys.exit(main())
