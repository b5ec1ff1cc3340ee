"""Principal components."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from helpers.models.recipe import Learned, Step, Training
from helpers.models.steps import complete_values
from helpers.models.transforms import Linear, settled

#: A component with less than this share of the variance is rounding noise.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class PrincipalComponents(Step):
    """The first `n` components or, without `n`, the fewest that explain more than `share`.

    Columns are centred, and with `standardise` scaled. Details: `explained`, the kept components'
    shares of the variance.
    """

    n: int | None = None
    share: float = 0.6
    standardise: bool = True
    kind: ClassVar[str] = "reducing"

    def __str__(self) -> str:
        which = f"first {self.n}" if self.n else f"fewest that explain over {self.share:.0%}"
        return f"Principal components{' of standardised values' * self.standardise}: the {which}"

    def fit(self, training: Training) -> Learned:
        projection, explained = self.project(complete_values(training.table))
        return Learned((projection,), {"explained": explained})

    def project(self, values: np.ndarray) -> tuple[Linear, np.ndarray]:
        """The map to the components, and their shares of the variance."""
        centres, varies = values.mean(axis=0), np.ptp(values, axis=0) > 0
        spreads = values.std(axis=0, ddof=1) if self.standardise else 1.0
        scales = np.divide(1, spreads, out=np.zeros(len(centres)), where=varies)
        _, singular, axes = np.linalg.svd((values - centres) * scales, full_matrices=False)
        explained = singular**2 / ((singular**2).sum() or 1)
        wanted = self.n or (settled(explained.cumsum()) <= self.share).sum() + 1
        axes = axes[: min(wanted, (explained > _NEGLIGIBLE).sum())]
        for axis in axes:
            # A decomposition's signs differ between processors: make the largest loading positive.
            axis *= np.sign(axis[np.abs(axis).round(8).argmax()])
        weights = (axes * scales).T
        names = tuple(f"PC{i + 1}" for i in range(len(axes)))
        return Linear(weights, -centres @ weights, names), explained[: len(axes)]
