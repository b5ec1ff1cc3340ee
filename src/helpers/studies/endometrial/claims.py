"""What the paper reports, beside what we find."""

from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.intervals import Interval
from helpers.evaluation.results import Evaluation
from helpers.studies.claims import Above, Below, Claim, Within
from helpers.studies.endometrial.accuracy import LEVEL, Calls
from helpers.studies.endometrial.published import PROBES

#: Table 3: the counts that its percentages imply, and its printed limits in percent.
TABLE_3 = {
    "training": (Confusion(40, 55, 0, 15), ((74, 100), (34, 51), (14, 31), (89, 100))),
    "evaluation": (Confusion(41, 56, 0, 15), ((74, 100), (34, 51), (13, 31), (89, 100))),
    "validation": (Confusion(38, 55, 0, 15), ((74, 100), (32, 50), (14, 31), (88, 100))),
}
_MEASURES = ("sensitivity", "specificity", "PPV", "NPV")


def table_3_claims() -> list[Claim]:
    """Each printed 90% interval against the exact one, by the larger gap between their limits."""
    claims = []
    for name, (counts, printed) in TABLE_3.items():
        exact, wilson = counts.intervals(level=LEVEL), counts.intervals(method="wilsoncc")
        for measure, (low, high) in zip(_MEASURES, printed, strict=True):
            ours = exact[measure]
            claims.append(
                Claim(
                    f"Table 3, {name}: interval of {measure}",
                    f"{low}% to {high}%",
                    Below(1),
                    max(abs(100 * ours.low - low), abs(100 * ours.high - high)),
                    from_papers_tables=True,
                    note=f"Ours is the gap in points from the exact 90% interval, {_limits(ours)}. "
                    f"Wilson's corrected 95% one is {_limits(wilson[measure])}.",
                    format=".1f",
                )
            )
    return claims


def _limits(interval: Interval) -> str:
    return f"{interval.low:.1%} to {interval.high:.1%}"


def claims(calls: dict[str, Calls], evaluation: Evaluation) -> list[Claim]:
    validation, nested = calls["validation"].measures(), calls["leak_free"].measures()
    rules: dict[str, tuple[str, Above | Within]] = {
        "sensitivity": ("100%", Above(0.96)),
        "specificity": ("41%", Within(0.41, 0.09)),
        "NPV": ("100%", Above(0.96)),
    }
    pooled, spared = calls["pooled"], {}
    for key in ("pooled", "leak_free"):
        spared[key] = 1 - calls[key].among_clinically_high.patients["high_risk"].mean()
    listed = [probe for probes in PROBES.values() for probe in probes]
    return [
        *(
            Claim(
                f"Validation set: {name}",
                paper,
                rule,
                validation[name].estimate,
                nested[name].estimate,
                note=calls["validation"].label,
                format=".0%",
            )
            for name, (paper, rule) in rules.items()
        ),
        Claim(
            "AUC of all three sets pooled",
            "0.72",
            Within(0.72, 0.03),
            evaluation["as_published"].mean,
            evaluation["leak_free"].mean,
            format=".2f",
        ),
        Claim(
            "The signature adds to grade and invasion (p)",
            "0.005",
            Below(0.05),
            pooled.adjusted().p,
            calls["validation"].adjusted().p,
            note="The paper does not say on which patients: we read it as all.",
            format=".2g",
        ),
        Claim(
            "Clinically high-risk patients called low risk",
            "26% (36 of 137)",
            Within(0.26, 0.07),
            spared["pooled"],
            spared["leak_free"],
            format=".0%",
        ),
        Claim(
            "Probes in the signature",
            "18",
            Within(18, 0),
            len(set(listed)),
            from_papers_tables=True,
            note=f"Table 2 has {len(listed)} entries, with one probe under both GREM2 and CPB1.",
        ),
        *table_3_claims(),
    ]
