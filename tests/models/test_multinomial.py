import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import chi2

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.flow import PatientFlow
from helpers.cohorts.outcomes import Classes
from helpers.models import elimination
from helpers.models.elimination import eliminate
from helpers.models.fitting import fit
from helpers.models.multinomial import MOST_FACTORED, Problem, separates, solve
from helpers.models.multinomial_step import WEAK_PENALTY, Multinomial
from helpers.models.recipe import clinical

R = json.loads((Path(__file__).parents[1] / "r" / "multinomial.json").read_text())
VALUES, CODES = np.array(R["design"], dtype=float), np.array(R["codes"])
OWNERS = np.array([0, 1, 2, 3, 4, 5, 5])


def fitted(step, frame, codes, labels="abcd"):
    frame = pd.DataFrame(frame).rename(columns=str, index=str)
    cohort = Cohort(
        name="test",
        kind="simulated",
        source="",
        outcome=Classes(codes, tuple(labels)),
        clinical=frame,
        flow=PatientFlow("All", len(codes)),
    )
    return fit(clinical(*frame).then(step), cohort, seed=1)


def test_a_saturated_model_gives_the_observed_shares():
    marker = np.array([1, 0, 0, 1, 0, 1, 0, 1, 1, 1.0])
    codes = np.array([2, 0, 1, 0, 0, 1, 2, 2, 1, 2])
    probabilities = solve(Problem.of(marker[:, None], codes, 0.0)).probabilities
    assert probabilities[:, 0] == pytest.approx([1 / 6, 2 / 6, 3 / 6], abs=1e-6)
    assert probabilities[:, 1] == pytest.approx([2 / 4, 1 / 4, 1 / 4], abs=1e-6)


def test_unpenalised_fit_matches_nnet():
    problem = Problem.of(VALUES, CODES, 0.0)
    solution = solve(problem)
    assert solution.converged
    assert not separates(problem)
    against_first = (solution.coefficients[:, 1:] - solution.coefficients[:, :1]).T
    np.testing.assert_allclose(against_first, R["multinom"]["coefficients"], atol=1e-5)
    assert 2 * solution.objective == pytest.approx(R["multinom"]["deviance"], abs=1e-6)
    change = np.kron((problem.contrasts[:, 1:] - problem.contrasts[:, :1]).T, np.eye(8))
    errors = np.sqrt(np.diag(change @ solution.covariance @ change.T))
    np.testing.assert_allclose(errors, np.ravel(R["multinom"]["errors"]), atol=1e-5)


def test_penalty_factors_match_glmnet():
    factors = tuple((str(j), factor) for j, factor in enumerate(R["ridge"]["factors"]))
    model = fitted(Multinomial((R["ridge"]["penalty"],), factors), VALUES, CODES)
    probabilities = softmax(model.output.values[:20], axis=1)
    np.testing.assert_allclose(probabilities, R["ridge"]["probabilities"], atol=1e-6)


def test_the_weak_penalty_hardly_moves_an_unseparated_fit():
    plain, weak = (solve(Problem.of(VALUES, CODES, penalty)) for penalty in (0.0, WEAK_PENALTY))
    assert np.abs(plain.probabilities - weak.probabilities).max() < 0.02


def test_separation_is_found_and_the_penalised_fit_is_finite():
    values = VALUES.copy()
    values[CODES == 3, 0] = 0
    assert separates(Problem.of(values, CODES, 0.0))
    solution = solve(Problem.of(values, CODES, WEAK_PENALTY))
    assert solution.converged
    assert np.abs(solution.coefficients).max() < 10


def test_separation_by_a_sum_of_markers_needs_no_empty_cell():
    values = np.array([[0, 0], [0, 1], [1, 0], [0, 1], [1, 0], [1, 1.0]])
    assert separates(Problem.of(values, np.array([0, 0, 0, 1, 1, 1]), 0.0))


def test_a_singular_fit_says_that_it_did_not_converge():
    assert not solve(Problem.of(np.zeros((len(CODES), 1)), CODES, 0.0)).converged


def test_the_order_of_the_classes_changes_nothing():
    first, second = (solve(Problem.of(VALUES, codes, 3.0)) for codes in (CODES, 3 - CODES))
    np.testing.assert_allclose(first.coefficients, second.coefficients[:, ::-1], atol=1e-6)


def test_a_class_without_training_patients_is_never_called():
    model = fitted(Multinomial(), VALUES, np.where(CODES == 1, 0, CODES))
    assert softmax(model.output.values, axis=1)[:, 1].max() == 0
    alone = fitted(Multinomial(), VALUES, np.full(len(CODES), 2))
    assert (alone.output.values.argmax(axis=1) == 2).all()


def test_a_factor_covers_a_category_s_indicators():
    frame = {"stage": np.array(["I", "II", "III"])[VALUES[:, :2].sum(axis=1).astype(int)]}
    spared = fitted(Multinomial((1e6,), (("stage", 0),)), frame, CODES).coefficients()
    pd.testing.assert_frame_equal(spared, fitted(Multinomial(), frame, CODES).coefficients())


def test_more_columns_than_patients_meet_the_score_equations():
    rng = np.random.default_rng(0)
    codes, values = np.arange(120) % 4, rng.normal(size=(120, 400))
    assert 3 * len(codes) > MOST_FACTORED
    model = fitted(Multinomial((20.0,), (("0", 0), ("1", 4))), values, codes)
    residuals = np.eye(4)[codes] - softmax(model.output.values, axis=1)
    penalties = np.array([WEAK_PENALTY, 80, *[20] * 398])[:, None]
    assert model.converged
    np.testing.assert_allclose(values.T @ residuals, penalties * model.coefficients(), atol=1e-4)


def test_cross_validation_shrinks_noise_and_spares_signal():
    step = Multinomial((0.1, 3.0, 1e4))
    noise = np.random.default_rng(0).normal(size=(len(CODES), 20))
    assert fitted(step, noise, CODES).learned.details["penalty"] == 1e4
    assert fitted(step, VALUES, CODES).learned.details["penalty"] < 1e4


def test_elimination_follows_nnet_s_likelihood_ratios():
    _, *stages = eliminate(solve(Problem.of(VALUES, CODES, 0.0)), R["markers"], OWNERS)
    assert [stage.removed for stage in stages] == R["path"]["removed"]
    assert [stage.df for stage in stages] == R["path"]["df"]
    assert [s.likelihood_ratio for s in stages] == pytest.approx(R["path"]["ratio"], abs=1e-6)


@pytest.mark.parametrize("penalty", [1e-3, WEAK_PENALTY, 5.0])
@pytest.mark.parametrize("seed", range(4))
def test_bounds_hold_and_never_change_the_choice_on_separated_data(seed, penalty):
    rng = np.random.default_rng(seed)
    codes = np.repeat(range(4), [50, 30, 10, 3])
    values = (rng.random((len(codes), 9)) < rng.beta(0.7, 0.7, (4, 9))[codes]).astype(float)
    owners = np.array([0, 0, 1, 2, 3, 4, 5, 6, 7])
    stages = list(eliminate(solve(Problem.of(values, codes, penalty)), "abcdefgh", owners))
    for before, after in pairwise(stages):
        current, left = before.solution, np.array(["abcdefgh".index(m) for m in before.markers])
        terms = np.append(-1, owners[np.isin(owners, left)]) == left[:, None]
        refits = [solve(current.problem.keeping(~own)).objective for own in terms]
        ratios = 2 * (np.array(refits) - current.objective)
        bounds = elimination.lowest_ratios(current, terms, elimination._moves(current, terms))
        assert (bounds <= ratios + elimination.SLACK).all()
        assert after.removed == before.markers[chi2.sf(ratios, 3 * terms.sum(axis=1)).argmax()]


def test_a_constant_marker_goes_first_and_twins_go_by_name():
    twins = np.column_stack([VALUES[:, 3], VALUES[:, 0], VALUES[:, 3]])
    full = solve(Problem.of(twins, CODES, WEAK_PENALTY))
    stages = eliminate(full, ["y", "strong", "x", "z constant"], np.arange(3))
    assert [stage.removed for stage in stages] == ["", "z constant", "x", "y"]
