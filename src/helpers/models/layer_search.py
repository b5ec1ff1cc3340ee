"""What one layer adds to a clinical model: ridge fits of its residuals, averaged by their merit.

Near the clinical fit, a score `s` raises the log likelihood by about `s·r - w s·s / 2`, where `r`
holds the residuals and `w` is a patient's mean information. That makes every candidate a
least-squares problem, solved through the smaller of its two cross-product matrices.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import logsumexp, softmax

from helpers.models.table import column_blocks

#: Candidates keep this many of the features that follow the residuals best, or all of them.
SIZES = (1, 2, 4, 8, 16, 48, 128)
#: The prior standard deviations of a candidate's whole score, in log odds or log hazard.
SPREADS = (0.25, 0.5, 1.0, 2.0)
#: Every pair of patients enters a cross-validated likelihood twice, so it counts a half.
TEMPER = 0.5
#: A candidate with less than this share of the best one's merit is dropped.
NEGLIGIBLE = 0.1


@dataclass(frozen=True, eq=False)
class LayerScore:
    """`weights` is features × outputs; `held_out` is each patient's score from the other folds."""

    weights: np.ndarray
    held_out: np.ndarray
    #: The log of the candidates' mean tempered likelihood ratio to the clinical model.
    evidence: float


def search_layer(
    values: np.ndarray,
    clinical: np.ndarray,
    residuals: np.ndarray,
    information: float,
    folds: np.ndarray,
) -> LayerScore:
    """Screen and fit inside every fold, then weigh the candidates by their held-out likelihood."""
    standard, scales = _standardised(values)
    # What the clinical variables already say about a feature is no news.
    basis, singular, _ = np.linalg.svd(_standardised(clinical)[0], full_matrices=False)
    basis = basis[:, singular > 1e-8 * singular.max(initial=0)]
    shared = basis.T @ standard
    for span in column_blocks(*standard.shape):
        standard[:, span] -= basis @ shared[:, span]
    candidates = _Candidates(standard, residuals, information)

    tests = [folds == fold for fold in range(folds.max() + 1)]
    fits = [candidates.fit(~test) for test in tests]
    news = np.empty((len(fits[0]), len(folds), len(SPREADS), residuals.shape[1]))
    for test, of_fold in zip(tests, fits, strict=True):
        news[:, test] = [candidates.predict(fit, test) for fit in of_fold]
    gains = (news * (residuals[:, None] - information * news / 2)).sum(axis=(1, 3))
    support = TEMPER * gains + np.log(candidates.prior / len(SPREADS))[:, None]
    merit = softmax(support)
    merit[merit < NEGLIGIBLE * merit.max()] = 0
    merit /= merit.sum()

    held_out = np.empty_like(residuals)
    for test, of_fold in zip(tests, fits, strict=True):
        weights = candidates.average(of_fold, merit)
        held_out[test] = (standard @ weights + basis @ (shared @ weights))[test]
    weights = candidates.average(candidates.fit(np.ones(len(folds), dtype=bool)), merit)
    # Shifted as the raw features shift the final score, so that one intercept serves both.
    held_out += (values.mean(axis=0) * scales) @ weights
    return LayerScore(weights * scales[:, None], held_out, float(logsumexp(support)))


def _standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centred and scaled. Features that vary less than the median one are not blown up to it."""
    centred = values - values.mean(axis=0)
    spreads = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    varies = np.ptp(values, axis=0) > 0
    scales = varies / np.maximum(spreads, np.median(spreads[varies]) if varies.any() else 1.0)
    centred *= scales
    return centred, scales


@dataclass(frozen=True, eq=False)
class _Fit:
    """Coefficients (terms × spreads × outputs) of some features or, if dual, of some patients."""

    terms: np.ndarray
    coefficients: np.ndarray
    dual: bool = False


class _Candidates:
    def __init__(self, standard: np.ndarray, residuals: np.ndarray, information: float) -> None:
        self.standard, self.residuals, self.information = standard, residuals, information
        n_patients, self.n_features = standard.shape
        self.sizes = [size for size in SIZES if size < self.n_features]
        # Half of the prior goes to the candidate with all the features.
        shares = np.append(np.ones(len(self.sizes)), max(len(self.sizes), 1))
        self.prior = shares / shares.sum()
        self.wide = self.n_features > n_patients
        #: Cross-products of the patients if the layer is wide, else of the features.
        self.products = standard @ standard.T if self.wide else standard.T @ standard

    def fit(self, train: np.ndarray) -> list[_Fit]:
        rows = np.flatnonzero(train)
        slopes = self.standard.T @ (self.residuals * train[:, None])
        # In single precision equal features tie on every processor, and the first one wins.
        strength = (slopes**2).sum(axis=1).astype(np.float32)
        best = np.argsort(-strength, kind="stable")[: SIZES[-1]]
        chosen = self.standard[np.ix_(rows, best)]
        gram = chosen.T @ chosen
        fits = [
            _Fit(best[:size], self._ridge(gram[:size, :size], slopes[best[:size]], size))
            for size in self.sizes
        ]
        if self.wide:
            terms, target = rows, self.residuals[rows]
            products = self.products[np.ix_(rows, rows)]
        else:
            terms, target, left_out = np.arange(self.n_features), slopes, self.standard[~train]
            products = self.products - left_out.T @ left_out
        return [*fits, _Fit(terms, self._ridge(products, target, self.n_features), self.wide)]

    def _ridge(self, products: np.ndarray, target: np.ndarray, n_features: int) -> np.ndarray:
        solutions = []
        for spread in SPREADS:
            system = self.information * products
            system.flat[:: len(system) + 1] += n_features / spread**2
            solutions.append(dposv(system.T, target, lower=True, overwrite_a=True)[1])
        return np.stack(solutions, axis=1)

    def predict(self, fit: _Fit, test: np.ndarray) -> np.ndarray:
        columns = self.products if fit.dual else self.standard
        return np.tensordot(columns[np.ix_(test, fit.terms)], fit.coefficients, 1)

    def average(self, fits: list[_Fit], merit: np.ndarray) -> np.ndarray:
        weights = np.zeros((self.n_features, self.residuals.shape[1]))
        for fit, shares in zip(fits, merit, strict=True):
            if shares.any():
                spread_out = np.zeros((self.standard.shape[not fit.dual], weights.shape[1]))
                spread_out[fit.terms] = np.einsum("tso,s->to", fit.coefficients, shares)
                weights += self.standard.T @ spread_out if fit.dual else spread_out
        return weights
