"""Riley's minimum sample size for developing a model (Stat Med 2019;38:1276)."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.cohorts.outcomes import Classes, Outcome, Survival
from helpers.models.fitted import Fitted
from helpers.models.recipe import Source
from helpers.models.steps import indicators

#: The Nagelkerke R² to assume when nothing is known in advance.
ASSUMED_R2 = 0.15
SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05


def minimum_patients(
    n_parameters: int, event_share: float, *, survival: bool, cox_snell: float | None = None
) -> int:
    """Enough for shrinkage of 0.9, optimism in R² under 0.05, and the overall risk within 0.05."""
    p = event_share
    null = p * math.log(p) + (-p if survival else (1 - p) * math.log(1 - p))
    highest = 1 - math.exp(2 * null)
    r2 = ASSUMED_R2 * highest if cox_snell is None else cox_snell
    shrinkage = max(SHRINKAGE, r2 / (r2 + OPTIMISM * highest))
    for_shrinkage = n_parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage))
    return math.ceil(max(for_shrinkage, (1.96 / MARGIN) ** 2 * p * (1 - p)))


def n_candidates(fitted: Fitted) -> int:
    """The parameters that a model could have used, before any screen: indicators count singly."""
    sources = {part for part in fitted.parts() if isinstance(part.recipe.step, Source)}
    return sum(len(indicators(source.output).columns) for source in sources)


def sample_size_table(outcome: Outcome, parameters: Mapping[str, int]) -> pd.DataFrame:
    """For several classes, the need is that of telling the rarest from the rest."""
    events = outcome.n_events
    if isinstance(outcome, Classes):
        events = int(np.unique(outcome.codes, return_counts=True)[1].min())
    share, survival = events / len(outcome), isinstance(outcome, Survival)
    table = pd.Series(parameters, name="candidate parameters").rename_axis("model").to_frame()
    needed = [minimum_patients(n, share, survival=survival) for n in parameters.values()]
    return table.assign(**{"patients needed": needed, "patients here": len(outcome)})
