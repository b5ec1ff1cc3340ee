import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort_file import read_cohort
from helpers.errors import InputError
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.protocols import Arm
from helpers.evaluation.splits import External
from helpers.models.recipe import clinical
from helpers.models.steps import ElasticNet, Impute

ROMAN, ARABIC = ["I", "II", "III"] * 20, [1, 2, 3] * 20


@pytest.fixture
def validate(tmp_path):
    def validate(ours, theirs, predictor="stage"):
        for name, stage in {"d": ours, "v": theirs}.items():
            table = {"id": [f"{name}{i}" for i in range(60)], "stage": stage, "y": [0, 0, 1] * 20}
            pd.DataFrame(table).assign(age=np.arange(60) % 7).to_csv(tmp_path / name, index=False)
        (tmp_path / "c.yml").write_text(
            "version: 1\nclinical: d\noutcome: {type: binary, column: y}\n"
            "validation: {V: {clinical: v}}"
        )
        cohort = read_cohort(tmp_path / "c.yml")
        arm = Arm(clinical(predictor).then(Impute(), ElasticNet(folds=3)))
        return cohort, evaluate(cohort, {"model": arm}, External("V"), seed=1)["model"]

    return validate


@pytest.mark.parametrize(
    ("ours", "theirs"), [(ROMAN, ARABIC), (ARABIC, ROMAN), (ROMAN, ["I", "II", "IIIA"] * 20)]
)
def test_another_coding_is_refused_if_a_model_uses_the_column(validate, ours, theirs):
    with pytest.raises(InputError, match=r"'stage' holds .* in V, .*`levels`"):
        validate(ours, theirs)
    validate(ours, theirs, predictor="age")


def test_a_rare_extra_level_is_missing_and_not_the_reference(validate):
    cohort, result = validate(ROMAN, [*ROMAN[:-1], "IV"])
    assert "'IV' for 1 of these patients" in cohort.validation["V"].notes[-1]
    first, _, third, *_, last = result.out_of_sample()["score"]
    assert first < last < third
