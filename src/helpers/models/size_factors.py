"""DESeq2's median-of-ratios normalisation, frozen from the patients learned from."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from helpers.errors import InputError
from helpers.models.recipe import Learned, Step, Training
from helpers.models.transforms import SizeFactors


@dataclass(frozen=True)
class NormaliseCounts(Step):
    """Divide each library by its median ratio to the training patients' geometric mean.

    As in DESeq2, the reference is made of the genes with reads in every training library.
    """

    kind: ClassVar[str] = "normalising"

    def fit(self, training: Training) -> Learned:
        counts = training.table.values
        always_read = np.flatnonzero((counts > 0).all(axis=0))
        if not len(always_read):
            layer = str(training.table.names[0]).partition(":")[0]
            raise InputError(
                f"No feature of layer {layer!r} has reads in every patient, so its libraries "
                "cannot be sized. Remove the failed libraries, or give normalised values."
            )
        reference = np.log(counts.take(always_read, axis=1)).mean(axis=0)
        return Learned((SizeFactors(always_read, reference),))
