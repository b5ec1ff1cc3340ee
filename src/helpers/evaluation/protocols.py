"""The rules under which a model is evaluated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from helpers.models.fitted import Fitted
from helpers.models.recipe import Recipe

PROTOCOL_NAMES = {
    "leak_free": "Leak-free",
    "as_published": "As published (comparison)",
    "clinical_only": "Clinical only",
    "recommended": "Recommended",
    "permuted.leak_free": "Leak-free, shuffled outcomes",
    "permuted.as_published": "As published, shuffled outcomes",
    "permuted.recommended": "Recommended, shuffled outcomes",
}
#: The paired differences that are reported, as `<first>.minus_<second>`.
COMPARISONS = {
    "Leak-free minus clinical only": ("leak_free", "clinical_only"),
    "Recommended minus clinical only": ("recommended", "clinical_only"),
    "Recommended minus leak-free": ("recommended", "leak_free"),
}


@dataclass(frozen=True)
class Arm:
    """A model and the rules that it runs under. By default nothing leaks."""

    model: Recipe
    #: The kinds of step that see what the paper let them see.
    leaks: tuple[str, ...] = ()
    #: Whether each repeat has its own shuffle of the outcomes.
    permuted: bool = False
    #: Fewer or more repeats than the splitter's own.
    repeats: int | None = None
    #: Something to keep from every fit, such as a cut-off; a module-level function.
    keep: Callable[[Fitted], Any] | None = None

    @classmethod
    def as_published(cls, model: Recipe, **rules: Any) -> Self:
        return cls(model, leaks=model.leaks, **rules)

    def shuffled(self, shuffles: int) -> Self:
        return replace(self, permuted=True, repeats=shuffles)

    @property
    def recipe(self) -> Recipe:
        """The model with only this arm's leaks."""
        return self.model.leaking_only(self.leaks)


def protocols(
    model: Recipe,
    clinical_only: Recipe | None,
    *,
    as_published: Recipe | None = None,
    shuffles: int = 20,
) -> dict[str, Arm]:
    """The standard arms, by their keys in metrics.json.

    Give `as_published` where the paper's model also uses what is unknown at prediction.
    """
    arms = {"leak_free": Arm(model), "as_published": Arm.as_published(as_published or model)}
    controls = {f"permuted.{key}": arm.shuffled(shuffles) for key, arm in arms.items()}
    return arms | ({"clinical_only": Arm(clinical_only)} if clinical_only else {}) | controls
