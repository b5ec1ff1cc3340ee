"""The paper's comparison of feature sets, under both protocols and both penalty rules."""

from dataclasses import asdict, dataclass
from itertools import product
from typing import Self

import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.protocols import PROTOCOL_NAMES, Arm
from helpers.evaluation.results import Evaluation, Result
from helpers.evaluation.splits import Splitter
from helpers.studies.luad.entries import key
from helpers.studies.luad.recipes import CLINICAL, LASSO, Inputs
from helpers.studies.luad.steps import RULES, LassoByBothRules, Rule, UseRule

PROTOCOLS = ("as_published", "leak_free")
RULE_NAMES: dict[Rule, str] = {"min": "lambda.min", "1se": "one-SE"}
_PREFIXES: dict[Rule, str] = {"min": "sets", "1se": "one_se.sets"}


def feature_set_arms(baseline: Inputs, papers: Inputs) -> dict[str, Arm]:
    """Every feature set as published and leak-free. The two rules share each fit."""
    lasso, arms = LassoByBothRules(**asdict(LASSO)), {}
    for protocol, inputs in zip(PROTOCOLS, (papers, baseline), strict=True):
        for (name, features), rule in product(inputs.feature_sets().items(), RULES):
            model = features.then(lasso, UseRule(rule))
            arm = Arm.as_published(model) if protocol == "as_published" else Arm(model)
            arms[key(_PREFIXES[rule], name, protocol)] = arm
    return arms


@dataclass(frozen=True, eq=False)
class FeatureSets:
    """How well each feature set did, on splits that they all share."""

    names: tuple[str, ...]
    evaluation: Evaluation

    @classmethod
    def evaluate(
        cls, cohort: Cohort, baseline: Inputs, papers: Inputs, splitter: Splitter, *, seed: int
    ) -> Self:
        arms = feature_set_arms(baseline, papers)
        evaluation = evaluate(cohort, arms, splitter, seed=seed, description="Feature sets")
        return cls(tuple(baseline.feature_sets()), evaluation)

    def result(self, name: str, protocol: str, rule: Rule) -> Result:
        return self.evaluation[key(_PREFIXES[rule], name, protocol)]

    def intervals(self, rule: Rule) -> dict[str, dict[str, Interval]]:
        """Each set's interval, under each protocol."""
        return {
            PROTOCOL_NAMES[protocol]: {
                name: self.result(name, protocol, rule).interval for name in self.names
            }
            for protocol in PROTOCOLS
        }

    def table(self, rule: Rule) -> pd.DataFrame:
        columns = {}
        for protocol in PROTOCOLS:
            results = [self.result(name, protocol, rule) for name in self.names]
            label = protocol.replace("_", " ").replace("leak ", "leak-")
            columns[f"{label}: C"] = [result.mean for result in results]
            columns[f"{label}: Monte-Carlo error"] = [result.mc_error for result in results]
            columns[f"{label}: empty"] = [result.n_empty for result in results]
        return pd.DataFrame(columns, pd.Index(self.names, name="feature set"))

    def contrasts(self, protocol: str, rule: Rule) -> dict[str, Interval]:
        """The paired differences in C on which the paper's argument rests."""
        everything = [name for name in self.names if "+" in name][-1]
        pairs = {
            f"screening {name.removesuffix(', screened')}": (name, name.removesuffix(", screened"))
            for name in self.names
            if name.endswith(", screened")
        }
        pairs["adding genes to clinical"] = (everything, CLINICAL)
        pairs["adding interactions"] = (everything.replace("+", "×"), everything)
        return {
            name: self.result(first, protocol, rule).minus(self.result(second, protocol, rule))
            for name, (first, second) in pairs.items()
        }

    def contrast_table(self) -> pd.DataFrame:
        rows = {
            (RULE_NAMES[rule], PROTOCOL_NAMES[protocol], name): (x.estimate, x.low, x.high, x.p)
            for rule, protocol in product(RULES, PROTOCOLS)
            for name, x in self.contrasts(protocol, rule).items()
        }
        index = pd.MultiIndex.from_tuples(rows, names=["rule", "protocol", "step"])
        return pd.DataFrame(list(rows.values()), index, ["gain in C", "low", "high", "p"])

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {"sets.n": len(self.names)}
        for name, result in self.evaluation.items():
            metrics |= {f"{name}.c_index": result.mean, f"{name}.n_empty": result.n_empty}
        metrics["sets.n_unconverged"] = sum(each.n_unconverged for each in self.evaluation.values())
        for rule, protocol in product(RULES, PROTOCOLS):
            for name, gain in self.contrasts(protocol, rule).items():
                metrics |= gain.metrics(key(_PREFIXES[rule], "gain", name, protocol))
            means = pd.Series({name: self.result(name, protocol, rule).mean for name in self.names})
            combined = means.filter(like="+")
            for kind, rivals, winner in (
                ("single", means[: means.index.get_loc(combined.index[0])], CLINICAL),
                ("combined", combined, combined.index[-1]),
            ):
                if len(rivals) > 1:
                    lead = rivals[winner] - rivals.drop(winner).max()
                    metrics[key(_PREFIXES[rule], "lead", kind, protocol)] = lead
        return metrics
