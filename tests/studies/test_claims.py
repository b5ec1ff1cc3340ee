from types import SimpleNamespace

import pytest

from helpers.studies.claims import Below, Claim, Within, claims_table

OWN, STAND_IN = SimpleNamespace(is_papers_cohort=True), SimpleNamespace(is_papers_cohort=False)


@pytest.mark.parametrize(
    ("claim", "cohort", "verdict"),
    [
        (Claim("C", "0.64", Within(0.64, 0.03), 0.61), OWN, "reproduced"),
        (Claim("C", "0.64", Within(0.64, 0.03), 0.60, 0.64), OWN, "not reproduced"),
        (Claim("C", "0.64", Within(0.64, 0.03), 0.64), STAND_IN, "cannot be tested on this cohort"),
        (Claim("p", "<0.05", Below(0.05), float("nan")), OWN, "cannot be tested on this cohort"),
        (Claim("p", "<0.05", Below(0.05), 0.01, from_papers_tables=True), STAND_IN, "reproduced"),
    ],
)
def test_the_verdict_follows_the_rule_and_the_cohort(claim, cohort, verdict):
    assert claims_table([claim], cohort)["verdict"].item() == verdict
