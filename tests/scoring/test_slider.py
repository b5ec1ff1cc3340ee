from dataclasses import replace

import numpy as np
import pytest

from helpers.cohorts.outcomes import Binary, Survival
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import KFold
from helpers.models.recipe import clinical
from helpers.models.transforms import Linear
from helpers.report.slider import CutOffSlider

#: Ten patients at each of six probabilities.
RISKS = np.repeat([0.1, 0.2, 0.3, 0.6, 0.7, 0.8], 10)


@pytest.fixture
def slider_for(examples, given):
    def build(outcome):
        cohort = examples["binary"].cohort
        table = cohort.clinical.assign(x=np.log(RISKS / (1 - RISKS)))
        cohort = replace(cohort, name="<i>Ours", outcome=outcome, clinical=table)
        arms = {"model": Arm(clinical("x").then(given(Linear.score(np.ones(1)))))}
        return CutOffSlider(evaluate(cohort, arms, KFold(folds=3, repeats=1), seed=0)["model"])

    return build


def test_accuracy_follows_the_cut_off(slider_for):
    widget = slider_for(Binary(np.isin(RISKS, [0.3, 0.8])))
    widget.slider.value = 20
    for text in ("20/20: 100%", "20/40: 50%", "20 of 60"):
        assert text in widget.figures.value
    widget.slider.value = 65
    for text in ("10/20: 50%", "30/40: 75%", "40 of 60"):
        assert text in widget.figures.value
    widget.slider.value = widget.slider.min
    assert "undefined" in widget.figures.value


def test_groups_and_curves_follow_the_cut_off(slider_for):
    widget = slider_for(Survival(np.arange(60.0) % 17 + 1, np.ones(60, dtype=bool)))
    first = widget.curves.value
    widget.slider.value = widget.slider.max
    assert "<td>60</td>" in widget.figures.value
    assert "High risk" not in widget.figures.value
    assert bytes(widget.curves.value).startswith(b"\x89PNG")
    assert widget.curves.value != first


def test_it_warns_and_stores_nothing_that_varies(slider_for):
    widget = slider_for(Binary(RISKS > 0.5))
    assert "&lt;i&gt;Ours (simulated)" in widget.children[0].value
    assert "no longer leak-free" in widget.children[-1].value
    stored = widget._repr_mimebundle_()
    assert stored.keys() == {"text/plain", "application/vnd.jupyter.widget-view+json"}
    assert stored["text/plain"].startswith("Run this notebook in JupyterLab")
