"""Simulated inputs for the kernel benchmarks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class Inputs:
    """Correlated features, of which `n_causal` act on the outcome."""

    n: int
    p: int
    survival: bool
    #: Features are 0 or 1, and 1 in 5% of patients, as mutations are.
    sparse: bool = False
    #: Follow-up takes a handful of values; otherwise it is in whole days.
    tied: bool = False
    n_causal: int = 5
    #: The standard deviation of the true log odds or log hazard.
    signal: float = 0.8

    def __str__(self) -> str:
        return (
            f"{self.n:,} × {self.p:,}"
            + ", sparse binary" * self.sparse
            + ", heavy ties" * self.tied
        )

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        n, p = self.n, self.p
        X = rng.normal(size=(n, p)) + 0.3 * rng.normal(size=(n, 8)) @ rng.normal(size=(8, p))
        if self.sparse:
            X = (np.quantile(X, 0.95, axis=0) < X).astype(float)
        risk = X[:, : self.n_causal].sum(axis=1)
        risk = self.signal * (risk - risk.mean()) / risk.std()
        if not self.survival:
            return X, (rng.random(n) < expit(risk - 0.3)).astype(float)
        failure, censoring = rng.exponential(np.exp(-risk)), rng.exponential(size=n)
        time = np.ceil(np.minimum(failure, censoring) * (3 if self.tied else 1200))
        return X, np.rec.fromarrays([failure <= censoring, time], names="event,time")


def events(y: np.ndarray) -> np.ndarray:
    return y["event"] if y.dtype.names else y
