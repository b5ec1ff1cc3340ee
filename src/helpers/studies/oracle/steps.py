"""The learned steps that only ORACLE takes: the best proteins, and the best alpha."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from helpers.cohorts.outcomes import Survival
from helpers.evaluation.metrics import measure
from helpers.models import net
from helpers.models.fitted import Fitted
from helpers.models.folds import stratified_folds
from helpers.models.recipe import Learned, Step, Training
from helpers.models.screening import cox_p_values
from helpers.models.steps import complete_values
from helpers.models.transforms import Linear, Select

ALPHAS = tuple(tenths / 10 for tenths in range(11))
INNER_FOLDS = 20


@dataclass(frozen=True)
class BestProteins(Step):
    """Keep the `count` proteins with the smallest Cox p-values. Ties go by name."""

    count: int
    kind: ClassVar[str] = "screening"

    def fit(self, training: Training) -> Learned:
        table = training.table
        p_values = cox_p_values(complete_values(table), training.outcome_as(Survival).y)
        ranked = np.lexsort((table.names.astype(str), np.log(p_values.clip(1e-300)).round(6)))
        return Learned((Select(np.sort(ranked[: self.count])),), {"p_values": p_values})


@dataclass(frozen=True)
class AlphaSearch(Step):
    """Fit elastic-net Cox models by `folds`-fold cross-validation; keep the most concordant alpha.

    Each alpha is taken at lambda.min. The concordance is that of the training patients; of alphas
    that tie, the first wins. With fewer events than folds it uses fewer folds; with fewer than
    two, the model is empty.
    """

    alphas: tuple[float, ...] = ALPHAS
    folds: int = INNER_FOLDS
    kind: ClassVar[str] = "fitting"

    def fit(self, training: Training) -> Learned:
        values, outcome = complete_values(training.table), training.outcome_as(Survival)
        n_folds = min(self.folds, outcome.n_events)
        if n_folds < 2 or not values.shape[1]:
            return Learned((Linear.score(np.zeros(values.shape[1])),))
        folds = stratified_folds(outcome.strata, n_folds, training.rng)
        curves = net.cross_validate_grid(
            values,
            outcome.y,
            l1_ratios=self.alphas,
            folds=folds,
            ties="breslow",  # as the glmnet of the paper's day
        )
        concordances = [measure(outcome, values @ curve.coef()[:, None]) for curve in curves]
        best = curves[int(np.argmax(concordances))]
        details = {
            "alpha": best.l1_ratio,
            "curves": curves,
            "concordances": concordances,
            "fold_of": folds,
            "converged": all(curve.converged for curve in curves),
        }
        return Learned((Linear.score(best.coef()),), details)


def alpha_table(fitted: Fitted) -> pd.DataFrame:
    """What the search found at each alpha."""
    details = fitted.part(AlphaSearch).learned.details
    return pd.DataFrame(
        {
            "alpha": curve.l1_ratio,
            "lambda.min": curve.lambdas[curve.index()],
            "terms": np.count_nonzero(curve.coef()),
            "apparent C": concordance,
        }
        for curve, concordance in zip(details["curves"], details["concordances"], strict=True)
    ).set_index("alpha")


def protein_table(fitted: Fitted) -> pd.DataFrame:
    """Each candidate's own Cox p-value, smallest first, and whether it was kept."""
    part = fitted.part(BestProteins)
    names = pd.Index(part.inputs[0].output.names, name="protein")
    table = pd.DataFrame({"p": part.learned.details["p_values"]}, names)
    return table.assign(kept=names.isin(part.output.names)).sort_values("p", kind="stable")
