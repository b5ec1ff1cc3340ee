import io
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from helpers.models import transforms as t
from helpers.models.fitting import fit
from helpers.models.freezing import freeze, measurements
from helpers.models.recipe import clinical, layer
from helpers.report.calculator import calculator_page

pytestmark = pytest.mark.browser

TIERS = ("absent", "wild type", "diffuse")
MARKERS = [f"M{j}" for j in range(8)]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def calculator(browser, tmp_path):
    """Opens a model's page offline, and fails the test if it errs or asks for another file."""
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    path = tmp_path / "calculator.html"
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(model):
        path.write_text(calculator_page(model), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def upload(page, text):
    page.evaluate("document.getElementById('table-status').textContent = ''")
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files("#file", file)
    return page.locator("#table-status:not(:empty)").inner_text()


def saved(page, button="#download"):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path().read_text(encoding="utf-8-sig")


def assert_scores_as_python(page, model, patients, text=None):
    assert "scored" in upload(page, text or patients.to_csv())
    scores = pd.read_csv(io.StringIO(saved(page)), dtype={0: str}, index_col=0, na_filter=False)
    expected = model.predict(patients)
    pd.testing.assert_frame_equal(scores, expected, rtol=0, atol=1e-10, check_names=False)


def test_every_transform_scores_as_in_python(calculator, example):
    assert_scores_as_python(calculator(example.model), example.model, example.patients)


def test_gaps_and_outliers_are_flagged_as_in_python(calculator, examples):
    example = examples["binary"]
    patients = example.patients.assign(age=np.linspace(0, 130, 60))
    patients.loc[["001", "003"], "stage"] = np.nan
    assert_scores_as_python(calculator(example.model), example.model, patients)


def test_all_768_combinations_of_nine_markers(calculator, examples):
    model = examples["nine_markers"].model
    cases = pd.DataFrame(product(*[("No", "Yes")] * 8, TIERS), columns=[*MARKERS, "TP53"])
    cases.index = cases.index.astype(str)
    page = calculator(model)
    assert_scores_as_python(page, model, cases)

    shown = page.evaluate(
        """cases => cases.map(answers => {
            for (const [j, answer] of answers.entries()) {
                document.querySelector(`[name=p${j}][value="${answer}"]`).click();
            }
            const bars = [...document.querySelectorAll("#result .track")];
            return [
                document.querySelector(".verdict").textContent,
                bars.map(bar => parseFloat(bar.style.getPropertyValue("--share")) / 100),
            ];
        })""",
        cases.to_numpy().tolist(),
    )
    verdicts, bars = zip(*shown, strict=True)
    expected = model.predict(cases)
    assert len(verdicts) == 768
    assert list(verdicts) == [f"Most likely: {label}" for label in expected["predicted"]]
    np.testing.assert_allclose(bars, expected.filter(like="probability"), rtol=0, atol=1e-10)


def test_a_case_by_keyboard_alone(calculator, examples):
    model = examples["survival"].model
    page = calculator(model)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#result") == "5 values still to enter."
    assert page.inner_text("#p0-problem") == "The model needs this."
    for value in ("8.5", "7,25", "9", "8"):
        page.keyboard.type(value)
        page.keyboard.press("Tab")
    for key in ("ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    case = pd.DataFrame([[8.5, 7.25, 9, 8, "A"]], columns=[p.name for p in model.predictors])
    expected = model.predict(case).filter(like="probability").iloc[0]
    assert page.locator("#result .value").all_inner_texts() == [f"{p:.1%}" for p in expected]
    assert page.evaluate("document.activeElement.id") == "result-heading"

    page.fill("#p0", "1,234")
    assert page.locator("#result .value").count() == 0
    assert "Give a number" in page.inner_text("#p0-problem")


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv(sep=";", decimal=",", lineterminator="\r\n"),
        lambda table: "\ufeffPlate run 4\n\n" + table.iloc[:, ::-1].to_csv(sep="\t") + "\t\t\n",
        lambda table: table.rename(columns=lambda name: name.split(":")[-1].swapcase()).to_csv(
            quoting=1, index_label=False
        ),
    ],
    ids=["semicolons", "title and tabs", "bare names and R's header"],
)
def test_tables_as_people_save_them(calculator, examples, save):
    example = examples["survival"]
    page = calculator(example.model)
    assert_scores_as_python(page, example.model, example.patients, save(example.patients))


def test_bad_tables_are_refused_by_name(calculator, examples):
    example = examples["survival"]
    page, patients = calculator(example.model), example.patients
    assert "scored" in upload(page, patients.to_csv())
    for table, message in [
        (patients.drop(columns="protein:P70"), "no column for “protein:P70”"),
        (patients.assign(plate="Z"), "“Z” for patient “000”. That batch was never calibrated"),
        (patients.assign(**{"protein:P3": np.nan}), "“protein:P3” is empty for patient “000”"),
        (patients.assign(**{"protein:P3": "<0.5"}), "Give a number"),
        (patients.assign(**{"protein:P3": 4096}), "takes log2 values from -64 to 64"),
        (patients.iloc[:0], "no patients"),
    ]:
        assert message in upload(page, table.to_csv())
        assert page.is_hidden("#table-results")


def test_users_text_stays_text(calculator, examples, given):
    markup = '</script><b id="made">{{ 1 }}&amp;'
    cohort = examples["binary"].cohort
    table = pd.DataFrame({markup: [markup, "=1+1"] * 30}, cohort.patients)
    outcome = replace(cohort.outcome, name=markup, positive=markup)
    cohort = replace(cohort, name=markup, source=markup, clinical=table, outcome=outcome)
    steps = given(t.Encode(np.array([0]), np.array([1])), t.Linear.score(np.ones(1)))
    fitted = fit(clinical(markup).then(steps), cohort, seed=0)
    page = calculator(freeze(fitted, cohort, study=markup, performance={markup: 1}, title=markup))
    page.get_by_role("radio", name=markup).check()
    assert page.inner_text("h1") == page.inner_text("#result .label") == markup
    upload(page, table.iloc[:2].set_axis([markup, "=SUM(A1)"]).to_csv())
    assert page.locator("tbody th").first.inner_text() == markup
    assert page.locator("#made").count() == 0
    assert "\n'=SUM(A1)," in saved(page)


def test_the_page_says_what_it_is_and_fits_a_phone(calculator, example):
    page = calculator(example.model)
    page.set_viewport_size({"width": 320, "height": 640})
    upload(page, example.patients.to_csv())
    text = page.inner_text("body").lower()
    assert text.startswith("fitted to simulated patients")
    assert "research use only" in text
    assert "example cohort" in text
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_policy_allows_only_the_pages_own_script_and_style(calculator, examples):
    page = calculator(examples["null"].model)
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    allowed = dict(directive.split(maxsplit=1) for directive in policy.split(";"))
    assert allowed.pop("script-src").startswith("'sha256-")
    assert allowed.pop("style-src").startswith("'sha256-")
    assert allowed == dict.fromkeys(("default-src", "form-action", "base-uri"), "'none'")
    assert page.inner_text("#result .value") == "25.0%"


def test_a_model_too_wide_for_a_form_takes_tables(calculator, examples, given):
    cohort = replace(examples["binary"].cohort, kind="own")
    recipe = layer("protein").then(given(t.Linear.score(np.linspace(-0.1, 0.1, 500))))
    model = freeze(fit(recipe, cohort, seed=0), cohort, study="own", performance={})
    page = calculator(model)
    assert page.locator("form, .simulated").count() == 0
    assert saved(page, "#template").split()[0].split(",")[1:] == [p.name for p in model.predictors]
    assert_scores_as_python(page, model, measurements(model, cohort))


def test_logged_layers_and_gathered_levels_score_as_in_python(calculator, from_files):
    page = calculator(from_files.model)
    assert_scores_as_python(page, from_files.model, from_files.patients)
    assert [choice.input_value() for choice in page.locator("[name=p0]").all()] == ["1", "3", ""]


def test_a_column_of_patients_comes_before_rs_row_names(calculator, examples):
    model, patients = examples["binary"].model, examples["binary"].patients.iloc[:2]
    text = patients.assign(pid=["a", "b"]).rename_axis(None).to_csv()
    assert_scores_as_python(calculator(model), model, patients.set_axis(["a", "b"]), text)
