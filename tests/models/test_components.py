import numpy as np
from sklearn.decomposition import PCA

from helpers.models.components import PrincipalComponents


def test_components_agree_with_scikit_learn_and_ignore_a_constant():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 8)) + rng.normal(size=(40, 1)) + 7
    theirs = PCA(0.6, svd_solver="full").fit_transform(values)
    padded = np.column_stack([values, np.full(40, 0.1)])
    projection, explained = PrincipalComponents(share=0.6, standardise=False).project(padded)
    np.testing.assert_allclose(padded @ projection.weights + projection.intercepts, theirs)
    assert explained[:-1].sum() <= 0.6 < explained.sum()


def test_no_feature_gives_no_component():
    projection, _ = PrincipalComponents(n=3).project(np.empty((5, 0)))
    assert projection.outputs == ()
