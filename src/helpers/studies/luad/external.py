"""Validation on another cohort, which may have measured fewer things on another platform."""

from dataclasses import replace

import numpy as np

from helpers.cohorts.cohort import Cohort
from helpers.cohorts.layers import Layer
from helpers.errors import InputError, listing
from helpers.studies.luad.variables import EXPRESSION, MUTATIONS, ROLES, present


def shared_with(cohort: Cohort, name: str) -> Cohort:
    """Both cohorts cut down to the variables and genes that they share, expression as log2.

    Nothing is learned from the validation cohort. A platform's shift in a gene moves every
    patient's score alike, so it leaves C as it is, but a cut-off would not carry over.
    """
    other = cohort.validation[name]
    columns = [column for column in present(cohort, ROLES) if column in present(other, ROLES)]
    genes = {
        layer: cohort.layer(layer).values.columns.intersection(other.layer(layer).values.columns)
        for layer in (EXPRESSION, MUTATIONS)
        if layer in cohort.layers and layer in other.layers
    }
    if genes[EXPRESSION].empty:
        ours, theirs = (
            listing(each.layer(EXPRESSION).values.columns[:3]) for each in (cohort, other)
        )
        raise InputError(
            f"{cohort.name} and {name} share no gene: one has {ours} and the other {theirs}. "
            "Use the same kind of identifier in both."
        )

    def cut_down(each: Cohort) -> Cohort:
        layers = {}
        for layer, shared in genes.items():
            values, scale = each.layer(layer).values[shared], each.layer(layer).scale
            layers[layer] = (
                Layer(np.log2(values + 1), "log2") if scale == "linear" else Layer(values, scale)
            )
        return replace(each, clinical=each.clinical[columns], layers=layers)

    return replace(cut_down(cohort), validation={name: cut_down(other)})
