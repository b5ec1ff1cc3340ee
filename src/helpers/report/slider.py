"""A slider for JupyterLab that moves a cut-off over out-of-sample scores."""

import io
from html import escape

import ipywidgets as widgets
import numpy as np
from scipy.special import expit

from helpers.cohorts.outcomes import Binary, Classes, Survival
from helpers.errors import InputError
from helpers.evaluation.diagnostic import Confusion
from helpers.evaluation.results import Result
from helpers.evaluation.survival import risk_groups, survival_by_group
from helpers.models.transforms import settled
from helpers.report.survival import survival_figure

CAUTION = (
    "A cut-off chosen by eye here has seen these patients' outcomes, so the figures at it are "
    "no longer leak-free. Settle on one, then test it on other patients."
)


class CutOffSlider(widgets.VBox):
    """What follows from each cut-off, for the patients that `result` tested.

    A yes-or-no outcome is cut on the predicted probability. Survival is cut on a score's
    percentile among the training scores, as different fits' hazard ratios share no scale.
    """

    def __init__(self, result: Result) -> None:
        if isinstance(result.cohort.outcome, Classes):
            raise InputError("A model of several classes has no cut-off to move.")
        tested = result.out_of_sample()
        self._outcome = result.cohort.outcome.take(tested["position"].to_numpy())
        simulated = " (simulated)" if result.cohort.kind == "simulated" else ""
        self._title = f"{result.cohort.name}{simulated}"
        if isinstance(self._outcome, Binary):
            label, risks = f"Probability of {self._outcome.positive}", expit(tested["score"])
        else:
            label, risks = "Percentile of the training scores", tested["percentile"]
        self._percents = settled(100 * risks.to_numpy())

        self.slider = widgets.FloatSlider(
            round(np.quantile(self._percents, 1 - tested["high_risk"].mean()), 1),
            min=max(np.ceil(self._percents.min()) - 1, 0),
            max=np.ceil(self._percents.max()),
            step=0.1,
            readout_format=".1f",
            continuous_update=False,
            description="Cut-off, %",
            layout={"width": "min(100%, 36em)"},
        )
        self.figures = widgets.HTML(layout={"width": "fit-content"})
        self.figures.add_class("jp-RenderedHTMLCommon")  # JupyterLab's own look for tables
        self.curves = widgets.Image(layout={"max_width": "min(100%, 36em)"})
        heading = f"<b>{escape(self._title)}</b>: {escape(label)}, out of sample"
        shown = [self.figures] if isinstance(self._outcome, Binary) else [self.figures, self.curves]
        super().__init__([widgets.HTML(heading), self.slider, *shown, widgets.HTML(CAUTION)])
        self.slider.observe(self._update, "value")
        self._update()

    def __repr__(self) -> str:
        """What a stored notebook and the static report show: the same whatever the results."""
        return "Run this notebook in JupyterLab to move the cut-off with a slider."

    def _update(self, _change: object = None) -> None:
        high_risk = self._percents > settled(self.slider.value)
        if isinstance(self._outcome, Binary):
            self._show_accuracy(self._outcome, high_risk)
        else:
            self._show_survival(self._outcome, high_risk)

    def _show_accuracy(self, outcome: Binary, called: np.ndarray) -> None:
        confusion = Confusion.of(outcome.event, called)
        measures = confusion.row()[["sensitivity", "specificity", "PPV", "NPV"]]
        measures["ruled out"] = f"{confusion.n_ruled_out} of {len(outcome)}"
        self.figures.value = measures.to_frame("count: estimate (95% CI)").to_html(border=0)

    def _show_survival(self, outcome: Survival, high_risk: np.ndarray) -> None:
        comparison = survival_by_group(outcome, risk_groups(high_risk))
        self.figures.value = comparison.table().rename_axis(None).to_html(border=0)
        # A p-value would invite a search for the smallest, so the figure gives the ratio alone.
        figure, picture = survival_figure({self._title: comparison}, tests=False), io.BytesIO()
        figure.savefig(picture, format="png")
        self.curves.value = picture.getvalue()
