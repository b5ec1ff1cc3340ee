"""How much of the planted panel elimination finds, over 100 simulated archival series.

python benchmarks/ihc_recovery.py
"""

import pandas as pd

from helpers.models.fitting import fit
from helpers.models.multinomial_step import Multinomial
from helpers.studies.ihc import STUDY, steps
from helpers.studies.ihc.cases import select_cases
from helpers.studies.ihc.equations import Equation
from helpers.studies.ihc.paper import COSP_MARKERS, Parameters


def recovery(seed: int) -> dict[str, int]:
    parameters, planted = Parameters(seed=seed), set(COSP_MARKERS)
    cohort = select_cases(STUDY.simulate(parameters), parameters).development
    model = steps.scored_stains(cohort).then(steps.Eliminate(), Multinomial())
    equation = Equation(fit(model, cohort, seed=seed), cohort)
    return {
        "planted among the last nine": len(planted & equation.last_standing(len(planted))),
        "size of the panel": len(equation.panel),
        "planted in the panel": len(planted & set(equation.panel)),
    }


if __name__ == "__main__":
    print(pd.DataFrame(map(recovery, range(100))).agg(["mean", "min", "max"]).T.round(2))
