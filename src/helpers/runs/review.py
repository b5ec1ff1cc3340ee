"""The section that every study ends with: the evidence that a reviewer asks for."""

from collections.abc import Mapping
from importlib.metadata import version

import numpy as np
import pandas as pd

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.evaluation import sample_size
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.forecasts import Forecasts, horizon_for
from helpers.evaluation.intervals import Interval, p_text
from helpers.evaluation.metrics import METRIC_NAMES
from helpers.evaluation.optimism import optimism_by_step
from helpers.evaluation.protocols import COMPARISONS, PROTOCOL_NAMES, Arm
from helpers.evaluation.results import Evaluation
from helpers.evaluation.splits import External, Holdout
from helpers.evaluation.stability import FEWEST_EVENTS, stability
from helpers.models.fitting import fit
from helpers.models.recipe import Recipe
from helpers.models.recommended import ClinicalFirst, layers_kept
from helpers.report.checklist import OPEN, checklist
from helpers.report.evidence import calibration_figure, optimism_figure, stability_figure
from helpers.report.methods import methods_paragraph
from helpers.report.performance import interval_figure
from helpers.runs.notebook import Run
from helpers.runs.shown import literal

_COMPARED = ("leak_free", "clinical_only", "recommended")
_MEASURES = {
    "brier": "Brier score",
    "brier_gain": "Brier gain over the overall risk",
    "calibration_slope": "Calibration slope (1 is right)",
    "uno_c": "Uno's C",
}


class Review:
    """Each method shows and records one piece of evidence about the arm `leak_free`.

    `evaluation` was made on `cohort` by a resampling splitter, with the run's seed.
    """

    def __init__(self, run: Run, cohort: Cohort, evaluation: Evaluation) -> None:
        self.run, self.cohort, self.headline = run, cohort, evaluation["leak_free"]
        self.results = evaluation.only(*(key for key in _COMPARED if key in evaluation))
        self.seed, self.model = run.parameters.seed, self.headline.arm.model
        self.horizon = horizon_for(cohort.outcome)
        self._known: dict[str, str] = {}

    def recommended(self, model: Recipe) -> None:
        """Evaluate the recommended model on the headline's splits, and on shuffled outcomes."""
        arm = Arm(model, repeats=len(self.headline.repeats), keep=layers_kept)
        splitter, label = self.headline.splitter, "Recommended"
        ran = evaluate(
            self.cohort, {"recommended": arm}, splitter, seed=self.seed, description=label
        )
        self.results |= ran
        # For a control, more shuffles are worth more than more splits of each.
        shuffles = self.run.parameters.by_profile(quick=20, paper=200)
        control = {"permuted.recommended": Arm(model).shuffled(shuffles)}
        ran |= evaluate(self.cohort, control, Holdout(repeats=1), seed=self.seed, description=label)
        self.run.record(ran.metrics())
        caption = "The models on the same splits; each shuffle has one 70/30 split of its own."
        self.run.table("recommended", (self.results | ran).table(), caption)
        kept, step = ran["recommended"].kept, model.step
        for name in step.layers if isinstance(step, ClinicalFirst) else ():
            share = np.mean([name in names for names in kept])
            self.run.record({f"recommended.kept.{name}": share})
            self.run.say(f"The layer {literal(name)} earned a place in {share:.0%} of the fits.")

    def added_value(self) -> None:
        """The paired differences between the protocols."""
        leads = self._leads(self.results, "")
        if not leads:
            self.run.say("There is no clinical model to compare with.")
            return
        label = f"Difference in {METRIC_NAMES[self.headline.metric]} with 95% interval"
        caption = "Added value, on the same splits and patients. The intervals allow for refitting."
        self.run.figure("added_value", interval_figure(leads, label, reference=0), caption)

    def external(self, name: str, models: Mapping[str, Recipe]) -> None:
        """Refit models, by protocol, on what a validation cohort shares, and compare them there."""
        arms = {key: Arm(model) for key, model in models.items()}
        ran = evaluate(self.cohort, arms, External(name), seed=self.seed)
        prefix = f"external.{name}."
        self.run.record(ran.metrics(prefix))
        rows = {key: f"{x:z.3f}" for key, x in (ran.intervals() | self._leads(ran, prefix)).items()}
        first = next(iter(ran.values()))
        tested, other = first.cohort.outcome.take(first.patients), self.cohort.validation[name]
        counts = {"Patients scored": f"{len(tested):,} of {other.n_patients:,}"}
        if not isinstance(tested, Classes):
            counts["Events among them"] = f"{tested.n_events:,}"
        table = pd.Series(
            rows | counts, name=f"{METRIC_NAMES[self.headline.metric]} (95% interval)"
        )
        caption = f"On {other.name}. The intervals take the models as fixed."
        self.run.table(f"external_{list(self.cohort.validation).index(name) + 1}", table, caption)

    def _leads(self, results: Evaluation, prefix: str) -> dict[str, Interval]:
        leads = {}
        for name, (key, rival) in COMPARISONS.items():
            if key in results and rival in results:
                lead = results[key].minus(results[rival])
                self.run.record(lead.metrics(f"{prefix}{key}.minus_{rival}"))
                leads[name] = lead
        return leads

    def optimism(self) -> None:
        """What each of the model's declared leaks adds, on the headline's first splits."""
        in_repeat = len(self.headline.repeats[0].values)
        splits = self.run.parameters.by_profile(quick=20, paper=50)
        repeats = min(len(self.headline.repeats), -(-splits // in_repeat))
        optimism = optimism_by_step(
            self.cohort, self.model, self.headline.splitter, seed=self.seed, repeats=repeats
        )
        self.run.record(optimism.metrics())
        caption = (
            "Optimism by step: what is added as one more kind of step also sees the patients who "
            f"are then scored. Means over the first {repeats * in_repeat} splits."
        )
        self.run.figure("optimism", optimism_figure(optimism), caption)
        self.run.table("optimism", optimism.table(), caption, rows=0)

    def calibration(self) -> None:
        """Calibration, Brier score and net benefit; for survival, Uno's C and proportionality."""
        outcome = self.cohort.outcome
        if not self._has_probabilities("Calibration"):
            return
        forecasts = {
            key: Forecasts.of(result, self.horizon) for key, result in self.results.items()
        }
        table: dict[str, dict[str, str]] = {}
        for key, forecast in forecasts.items():
            table[PROTOCOL_NAMES[key]] = column = {"Patients": f"{len(forecast.result.patients):,}"}
            for name, interval in forecast.measures().items():
                self.run.record(interval.metrics(f"{key}.{name}"))
                column[_MEASURES[name]] = f"{interval:z.3f}"
            if isinstance(outcome, Survival):
                self.run.record(
                    {f"{key}.proportional_hazards_p": (p := forecast.proportional_hazards_p())}
                )
                column["Test of proportional hazards"] = p_text(p)
        named = {PROTOCOL_NAMES[key]: forecast for key, forecast in forecasts.items()}
        thresholds = np.linspace(
            0.01, min(0.9, 0.1 + 2 * forecasts["leak_free"].uninformed.mean()), 60
        )
        benefits = (
            {}
            if isinstance(outcome, Classes)
            else {name: f.net_benefit(thresholds) for name, f in named.items()}
        )
        figure = calibration_figure(
            {name: f.curve() for name, f in named.items()},
            benefits,
            self._event("the class called"),
        )
        self.run.figure("calibration", figure, "Out-of-sample predictions, grouped into fifths.")
        caption = (
            f"Probabilities of {self._event('each class')}. The intervals allow for refitting."
        )
        self.run.table("calibration", pd.DataFrame(table).rename_axis("measure"), caption)
        measures = [
            METRIC_NAMES[self.headline.metric],
            "a calibration curve",
            *list(next(iter(table.values())))[1:],
        ]
        self._known["12e"] = "; ".join(measures + ["net benefit"] * bool(benefits)) + "."

    def stability(self) -> None:
        """How far two models from different patients agree, in features and in predictions."""
        if self.cohort.outcome.take(self.headline.patients).n_scarce < FEWEST_EVENTS:
            self.run.say(f"Stability is left out: it needs {FEWEST_EVENTS} of the rarer outcome.")
        elif self._has_probabilities("Stability"):
            pairs = self.run.parameters.by_profile(quick=10, paper=50)
            twins = stability(self.cohort, self.model, self.horizon, pairs=pairs, seed=self.seed)
            self.run.record(twins.metrics())
            caption = (
                f"Stability: {pairs} pairs of twin models, each fitted on its own two fifths of "
                "the patients. A model of the whole cohort is steadier than these."
            )
            self.run.figure(
                "stability", stability_figure(twins, self._event("the true class")), caption
            )
            self.run.table("stability", twins.features, caption, rows=0)
            shared = (
                ""
                if np.isnan(twins.overlap)
                else f"share {twins.overlap:.0%} of the features that either uses, "
            )
            group = "class" if isinstance(self.cohort.outcome, Classes) else "risk group"
            self.run.say(
                f"Twins {shared}differ by {twins.typical_gap:.2f} in a patient's probability on "
                f"average, and disagree on the {group} of {twins.disagreement:.0%} of patients. "
                f"{twins.n_empty} of the {twins.n_fits} are empty."
            )

    def _has_probabilities(self, analysis: str) -> bool:
        if lacking := isinstance(self.cohort.outcome, Survival) and self.horizon is None:
            self.run.say(f"{analysis} is left out: too few patients are followed to any horizon.")
        return not lacking

    def _event(self, for_classes: str) -> str:
        outcome = self.cohort.outcome
        if isinstance(outcome, Survival):
            return f"an event by {self.horizon:g} {outcome.unit}"
        return (
            f"{outcome.name} ({outcome.positive})" if isinstance(outcome, Binary) else for_classes
        )

    def sample_size(self) -> None:
        """Riley's minimum beside the actual size."""
        candidates = {
            PROTOCOL_NAMES[key]: sample_size.n_candidates(
                fit(result.arm.model, self.cohort, seed=self.seed)
            )
            for key, result in self.results.items()
            if key != "recommended"
        }
        table = sample_size.sample_size_table(
            self.cohort.outcome.take(self.headline.patients), candidates
        )
        parameters, needed, here = table.iloc[0]
        self.run.record({"riley.n_parameters": parameters, "riley.n_needed": needed})
        basis = f"a Nagelkerke R² of {sample_size.ASSUMED_R2}"
        caption = (
            f"Riley's minimum sample size, assuming {basis}. Every feature that is screened is a "
            "candidate. Penalties soften a shortfall, and do not remove it."
        )
        self.run.table("sample_size", table, caption)
        self._known["10"] = (
            f"{here:,} patients. Riley's criteria ask for {needed:,}, with {parameters:,} "
            f"candidate parameters and {basis}."
        )

    def reporting(self, answers: Mapping[str, str] | None = None) -> None:
        """A methods paragraph and the TRIPOD+AI checklist, with the study's `answers` by item."""
        release = version("biomarker-compendium")
        methods = methods_paragraph(self.cohort, self.headline, seed=self.seed, version=release)
        self.run.attach("methods.txt", methods + "\n")
        self.run.say(f"**Methods.** {literal(methods)}")
        table = checklist(self.cohort, self.headline, {**self._known, **(answers or {})})
        n_open = int((table["answer"] == OPEN).sum())
        caption = f"The TRIPOD+AI checklist; {n_open} of its {len(table)} items are for the author."
        self.run.table("tripod_ai", table, caption, rows=0)
        shown = table[table["answer"] != OPEN]
        self.run.table("tripod_ai_answered", shown, f"{caption} tripod_ai.csv has them all.")
