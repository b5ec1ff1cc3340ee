import io
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from helpers.cli import main
from helpers.cohorts.cohort_file import cohort_from_table
from helpers.errors import InputError
from helpers.evaluation.checks import BATCH, check_cohort
from helpers.evaluation.describe import table_one
from helpers.evaluation.evaluator import evaluate
from helpers.evaluation.intervals import Interval
from helpers.evaluation.splits import KFold
from helpers.models.fitting import fit
from helpers.models.freezing import freeze, measurements
from helpers.models.recommended import MARKERS, ClinicalFirst
from helpers.runs.own import beyond_batch
from helpers.runs.review import Review
from helpers.studies.own import STUDY
from helpers.studies.own.conclusions import conclusions
from helpers.studies.own.parameters import OwnParameters
from helpers.studies.own.patients import from_file
from helpers.studies.own.plan import Plan, candidates

N = 160


def patients(n_markers, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(N, n_markers)).round(3)).add_prefix("m")
    table["age"], table["stage"] = rng.normal(60, 9, N).round(), rng.choice(["I", "II", "III"], N)
    risk = 1.5 * table["m0"] + (table["stage"] == "III") + rng.logistic(size=N)
    return table.assign(id=[f"{i:03d}" for i in range(N)], response=np.where(risk > 1, "yes", "no"))


def plan_of(table, folder, *clinical):
    table.to_csv(folder / "t.csv", index=False)
    return Plan.of(cohort_from_table(folder / "t.csv", outcome="response"), clinical)


def test_a_few_columns_are_all_clinical_and_many_are_markers(tmp_path):
    few, many = plan_of(patients(3), tmp_path), plan_of(patients(30), tmp_path)
    assert (few.variables, few.markers) == (("m0", "m1", "m2", "age", "stage"), ())
    assert (many.variables, len(many.markers)) == (("age", "stage"), 30)
    assert many.is_guessed and not plan_of(patients(30), tmp_path, "age").is_guessed
    assert list(few.arms()) == ["leak_free"]
    assert list(many.arms()) == ["leak_free", "clinical_only"]


def test_ids_dates_batches_and_constants_are_no_predictors(tmp_path):
    table = patients(2).assign(
        serial=range(N),
        seen=pd.date_range("2020-01-01", periods=N).astype(str),
        Plate=np.arange(N) % 4,
        country="UK",
    )
    plan = plan_of(table, tmp_path, "Stage")
    assert (plan.variables, plan.markers) == (("stage",), ("m0", "m1", "age"))
    assert (plan.identifiers, plan.cohort.design) == (("serial", "seen"), {"batch": "Plate"})
    with pytest.raises(InputError, match="no column to predict from"):
        plan_of(table[["id", "serial", "response"]], tmp_path)


def test_markers_add_to_the_clinic_and_shuffled_outcomes_give_chance(tmp_path):
    plan = plan_of(patients(30), tmp_path)
    arms = plan.arms() | {"shuffled": plan.arms()["leak_free"].shuffled(20)}
    results = evaluate(plan.cohort, arms, KFold(folds=5, repeats=3), seed=1)
    assert results["leak_free"].minus(results["clinical_only"]).low > 0
    assert results["shuffled"].at_chance


def test_a_wide_table_of_counts_is_logged_and_exported_whole(tmp_path):
    table = patients(150)
    genes = table.filter(regex="^m").columns
    table[genes] = np.exp(5 + table[genes]).round()
    table.loc[3, "m0"] = np.nan
    plan = plan_of(table, tmp_path)
    final = fit(plan.models()["leak_free"], plan.cohort, seed=1)
    assert plan.logs_markers
    assert final.part(ClinicalFirst).learned.details["kept"] == (MARKERS,)
    model = freeze(final, plan.cohort, study="own", performance={})
    scores = model.predict(measurements(model, plan.cohort))["score"]
    np.testing.assert_allclose(scores, final.frame(plan.cohort)["score"], atol=1e-10, rtol=0)


def test_a_validation_cohort_is_scored_on_what_it_shares():
    cohort = STUDY.simulate(STUDY.parameters())
    cohort.validation["validation"].clinical.pop("age")
    assert Plan.of(cohort).shared_with("validation").variables == ("stage",)


def test_an_unknown_outcome_is_no_third_class(tmp_path):
    table = patients(2)
    table.loc[:9, "response"] = "Not evaluable"
    with pytest.raises(InputError, match="Not evaluable"):
        plan_of(table, tmp_path)


def test_table_one_takes_any_header(tmp_path):
    table = patients(2).rename(columns={"stage": "value", "m0": "variable", "m1": "n"})
    assert len(table_one(*plan_of(table, tmp_path).described())) == 7


def test_the_example_is_the_686_women_of_gbsg2():
    cohort = STUDY.public(STUDY.parameters())
    assert (cohort.kind, cohort.n_patients, cohort.outcome.n_events) == ("public", 686, 299)


def test_from_a_table_to_a_scored_patient(tmp_path, capfd):
    table = patients(30).rename(columns={"m0": "<b>$m0$"})
    table["salvage"] = table["response"]
    table.to_csv(path := tmp_path / "trial.csv", index=False)
    command = ["analyse", str(path), "--outcome", "response", "--out", str(tmp_path), "--jobs", "1"]
    assert main(command) == 2
    assert "'salvage'" in capfd.readouterr().err
    assert not (tmp_path / "data" / "processed" / "own").exists()

    assert main([*command, "--drop", "salvage"]) == 0
    results = tmp_path / "data" / "processed" / "own" / "trial"
    metrics = json.loads((results / "metrics.json").read_text())
    assert metrics["n_patients"] == N
    assert metrics["recommended.auc"] == metrics["leak_free.auc"] > metrics["clinical_only.auc"]
    assert "<b>$m0" not in (tmp_path / "reports" / "own" / "trial" / "index.html").read_text()
    capfd.readouterr()
    assert main(["score", str(results / "model.json"), str(path)]) == 0
    scored = pd.read_csv(io.StringIO(capfd.readouterr().out), dtype={"id": str})
    assert scored["id"].tolist() == table["id"].tolist()
    assert np.corrcoef(scored["score"], table["<b>$m0$"])[0, 1] > 0.7


def checked(plan):
    return check_cohort(plan.cohort, candidates(plan.cohort))


@pytest.mark.parametrize("header", ["run_date", "day"])
def test_a_date_for_each_outcome_stops_the_run(tmp_path, header):
    table = patients(2)
    table[header] = table["response"].map({"yes": "04/03/2021", "no": "01/07/2022"})
    with pytest.raises(InputError, match=header):
        checked(plan_of(table, tmp_path)).require_clean()


def with_drifting_dates(table):
    days = np.random.default_rng(1).integers(0, 400, N) + 200 * (table["response"] == "yes")
    return table.assign(run_date=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))


def test_a_laboratorys_dates_are_checked_though_few_patients_share_one(tmp_path):
    plan = plan_of(with_drifting_dates(patients(2)), tmp_path)
    assert checked(plan).subjects(BATCH) == ["run_date"]


def test_a_date_tied_to_the_outcome_reaches_the_conclusion(tmp_path):
    plan = plan_of(with_drifting_dates(patients(2)), tmp_path)
    result = evaluate(plan.cohort, plan.arms(), KFold(folds=5, repeats=1), seed=1)["leak_free"]
    metrics = {}
    run = SimpleNamespace(parameters=SimpleNamespace(seed=1), record=metrics.update)
    assert "is tied to the outcome" in beyond_batch(run, plan, checked(plan), result)
    assert metrics["batch_only.auc"] > 0.7


def test_a_running_number_is_no_predictor_in_any_order_of_the_rows(tmp_path):
    table = patients(2).assign(**{"No.": 3 * np.arange(N), "entry": 500 + np.arange(N)})
    table["platelets"] = 100 + 3 * np.random.default_rng(0).permutation(N)
    assert plan_of(table.sort_values("age"), tmp_path).identifiers == ("No.", "entry")


def test_a_model_not_shown_to_beat_chance_adds_nothing(tmp_path):
    plan = plan_of(patients(30), tmp_path, "age")
    arms = plan.arms() | {"permuted.leak_free": plan.arms()["leak_free"].shuffled(2)}
    results = evaluate(plan.cohort, arms, KFold(folds=5, repeats=2), seed=1)
    assert "biomarkers add to them" in conclusions(results, plan)
    vars(results["leak_free"])["interval"] = Interval(0.6, 0.49, 0.71)
    assert "are not shown to add" in conclusions(results, plan)


def test_the_external_table_counts_patients_and_events():
    plan, tables = Plan.of(STUDY.simulate(STUDY.parameters())), []
    run = SimpleNamespace(parameters=SimpleNamespace(seed=1), record=id)
    run.table = lambda name, table, caption: tables.append(table)
    results = evaluate(plan.cohort, plan.arms(), KFold(folds=3, repeats=1), seed=1)
    Review(run, plan.cohort, results).external("validation", plan.models())
    n_events = plan.cohort.validation["validation"].outcome.n_events
    assert tables[0].iloc[-2:].tolist() == ["100 of 100", str(n_events)]


def test_allow_reaches_the_reading_of_a_cohort_file(tmp_path):
    patients(2).assign(donor=np.arange(N) // 2).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "c.yml").write_text(
        "version: 1\nclinical: t.csv\noutcome: {type: binary, column: response}\n"
        "validation: {other: {clinical: u.csv}}"
    )
    pd.read_csv(tmp_path / "t.csv").eval("id = id + 1000").to_csv(tmp_path / "u.csv", index=False)
    with pytest.raises(InputError, match="several rows"):
        from_file(tmp_path / "c.yml", OwnParameters())
    cohort = from_file(tmp_path / "c.yml", OwnParameters(allow=["donor"], drop=["donor"]))
    assert cohort.n_patients == N and "donor" not in cohort.clinical


def test_centres_are_design_and_sites_in_the_body_are_not(tmp_path):
    centres = ["TISSUE_SOURCE_SITE", "study_centre", "treating_hospital", "sequencing_center"]
    others = ["tumour_site", "primary_site", "cancer_site", "CD8_center", "nights_in_hospital"]
    table = patients(1).assign(**dict.fromkeys(centres + others, np.arange(N) % 3))
    plan = plan_of(table, tmp_path)
    assert list(plan.cohort.design.values()) == centres
    assert set(others) <= set(plan.variables)


def test_a_rank_is_a_predictor_if_the_user_says_so_and_is_still_checked(tmp_path):
    rank = np.random.default_rng(0).permutation(N) + 1
    table = patients(2).assign(score_rank=rank, survival_rank=rank[::-1])
    assert "score_rank" in plan_of(table, tmp_path).identifiers
    assert plan_of(table, tmp_path, "score_rank").variables == ("score_rank",)
    cohort = cohort_from_table(tmp_path / "t.csv", outcome="response", allow=["score_rank"])
    assert "score_rank" in Plan.of(cohort).variables
    with pytest.raises(InputError, match="'survival_rank'"):
        check_cohort(cohort, candidates(cohort)).require_clean()
