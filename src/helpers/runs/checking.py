"""The checks before fitting, as every notebook shows them."""

from collections.abc import Sequence

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.checks import Checks, check_cohort
from helpers.runs.notebook import Run


def check_before_fitting(
    run: Run, cohort: Cohort, columns: Sequence[str], layers: Sequence[str] = ()
) -> Checks:
    """Show what the checks find among the candidate predictors, or stop if one is the outcome."""
    checks = check_cohort(cohort, columns, layers)
    checks.require_clean()
    run.table("checks", checks.summary(), "Checks before fitting; findings.csv lists every one.")
    run.table("findings", checks.table(), "What the checks before fitting found.", rows=0)
    return checks
