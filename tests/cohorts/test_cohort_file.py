import textwrap

import numpy as np
import pandas as pd
import pytest

from helpers.cohorts.cohort_file import cohort_from_table, read_cohort
from helpers.cohorts.outcomes import Classes, CompetingRisks
from helpers.errors import InputError

PATIENTS = """\
Patient ID,Age at dx,Stage,Centre,Surgery,Months,Status,Notes
007,61,III,Leeds,2019-03-01,12.5,Dead,frail
1E5,48,i ,York,2020-11-15,40,alive,
NA12878,55,II,leeds,2018-06-30,7,dead,
P4,70,I,York,2021-01-02,22,Alive,moved
"""
HEAD = """\
version: 1
clinical: {file: patients.csv, id: patient id}
outcome: {type: survival, time: months, unit: months, event: status}
"""


@pytest.fixture
def read(tmp_path):
    def read(more="", roles=None, head=HEAD, **files):
        for name, text in ({"patients": PATIENTS} | files).items():
            (tmp_path / f"{name}.csv").write_text(textwrap.dedent(text))
        (tmp_path / "cohort.yml").write_text(head + textwrap.dedent(more))
        return read_cohort(tmp_path / "cohort.yml", roles)

    return read


@pytest.fixture
def from_table(tmp_path):
    def from_table(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        return cohort_from_table(tmp_path / "table.csv", **options)

    return from_table


def test_a_minimal_file_gives_ids_as_text_levels_merged_and_no_outcome_among_predictors(read):
    cohort = read()
    assert cohort.kind == "own"
    assert list(cohort.patients) == ["007", "1E5", "NA12878", "P4"]
    assert list(cohort.clinical) == ["Age at dx", "Stage", "Centre", "Surgery", "Notes"]
    assert list(cohort.clinical["Centre"]) == ["Leeds", "York", "Leeds", "York"]
    assert list(cohort.outcome.time) == [12.5, 40, 7, 22]
    assert list(cohort.outcome.event) == [True, False, True, False]
    assert [path.name for path in cohort.files] == ["cohort.yml", "patients.csv"]


def test_roles_levels_design_drop_and_allow(read):
    cohort = read(
        """
        roles: {age: Age at dx}
        levels:
          stage: {late: III, early: [I, II]}
        site: centre
        date: Surgery
        drop: notes
        allow: [age]
        """,
        roles={"age": "years", "stage": "a stage", "grade": "optional: a grade"},
    )
    assert list(cohort.clinical) == ["age", "stage", "Centre", "Surgery"]
    assert list(cohort.clinical["stage"].cat.categories) == ["late", "early"]
    assert list(cohort.clinical["stage"]) == ["late", "early", "early", "early"]
    assert cohort.clinical["Surgery"].iloc[1] == pd.Timestamp(2020, 11, 15)
    assert (cohort.design, cohort.allowed) == ({"site": "Centre", "date": "Surgery"}, ("age",))
    assert "Not recorded: 'grade'." in cohort.notes


def test_a_needed_role_is_named_or_declared_not_recorded(read):
    with pytest.raises(InputError, match=r"needs 'age' \(years\).*`age: YOUR COLUMN`"):
        read(roles={"age": "years"})
    assert "age" not in read("roles: {age: null}", roles={"age": "years"}).clinical


def test_a_column_that_only_shares_a_roles_name_does_not_pass_for_it(read):
    assert list(read("roles: {Stage: Centre}").clinical["Stage"])[:2] == ["Leeds", "York"]
    assert "Stage" not in read("roles: {Stage: null}").clinical


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("layer: {}", "no key 'layer'. Did you mean 'layers'"),
        ("layers: {rna: {file: a, scael: log2}}", "'layers.rna'.*Did you mean 'scale'"),
        ("layers: {rna: {file: a, scale: log}}", "'layers.rna.scale'.*Did you mean 'log2'"),
        ("layers: {rna: a.csv}", "needs its `scale`"),
        ("layers: {rna: {file: a.csv, scale: log2}}", "layer 'rna'.*a.csv does not exist"),
        ("layers: {cn: {file: a, format: segments}}", "needs the key 'genes'"),
        ("drop: [Note]", "'drop'.*no column 'Note'. Did you mean 'Notes'"),
        ("drop: {a: b}", "'drop', expected a value or a list"),
        ("site: Centre\nsite: Stage", "'site' is given twice"),
        ("site: Centre\ndrop: Centre", "both used and dropped"),
        ("roles: {age: Months}", "outcome's own column"),
        ("levels: {Stage: [I, II]}", "holds 'III', which its `levels` do not list"),
        ("include: {Centre: Leds}", "never holds 'Leds'. Did you mean 'Leeds'"),
        ("include: {Status: alive}", "nothing to predict"),
        ("date: Notes", "'frail', which is not a date"),
        ("drop: [a", "line 4"),
        ("name: !!python/object/apply:os.getcwd []", "'name', expected one value"),
    ],
)
def test_errors_name_the_key_and_the_nearest_valid_one(read, more, message):
    with pytest.raises(InputError, match=message):
        read(more)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1\n", "", "has no version"),
        ("version: 1", "version: 2", "version '2'"),
        (" unit: months,", "", "needs the key 'unit'"),
        ("unit: months", "unit: month", "Did you mean 'months'"),
        ("event: status", "event: status, positive: dead", "has no key 'positive'"),
        ("patient id}", "patient id, encoding: ansii}", "no encoding"),
    ],
)
def test_the_version_and_the_outcomes_keys_are_checked(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(head=HEAD.replace(old, new))


def test_day_and_month_are_never_guessed(read):
    table = "Patient ID,Months,Status,Seen\na,1,1,01/02/2024\nb,2,0,03/02/2024\n"
    with pytest.raises(InputError, match="give `date_format`"):
        read("date: Seen", patients=table)
    cohort = read("date: Seen\ndate_format: '%d/%m/%Y'", patients=table)
    assert list(cohort.clinical["Seen"].dt.month) == [2, 2]


def test_a_validation_cohort_gets_the_developments_unit_names_and_levels(read):
    cohort = read(
        """
        roles: {age: Age at dx}
        drop: Notes
        validation:
          Paris:
            clinical: paris.csv
            outcome: {time: days, unit: days, event: dcd, event_value: 2}
            roles: {age: ans}
        """,
        paris="id,ans,STAGE,days,dcd\nA,50,iii,365.25,2\nB,60,IV,730.5,1\n",
    )
    paris = cohort.validation["Paris"]
    assert (paris.outcome.unit, list(paris.outcome.time)) == ("months", [12, 24])
    assert list(paris.outcome.event) == [True, False]
    assert list(paris.clinical["age"]) == [50, 60]
    assert list(paris.clinical["Stage"]) == ["III", "IV"]
    assert cohort.pooled_with("Paris").n_patients == 6


def test_one_table_parts_into_two_cohorts_and_no_patient_is_in_both(read):
    validation = "validation: {York: {include: {Centre: York}}}\n"
    cohort = read(validation + "include: {Centre: Leeds}")
    assert list(cohort.patients) == ["007", "NA12878"]
    assert list(cohort.validation["York"].patients) == ["1E5", "P4"]
    with pytest.raises(InputError, match="'1E5', 'P4' are also in the development cohort"):
        read(validation)


def test_competing_risks_gather_their_causes_and_count_other_values(read):
    cohort = read(
        head="""\
version: 1
clinical: patients.csv
outcome:
  {type: competing_risks, time: t, unit: days, event: end, censored_value: 0,
   causes: {relapse: [1, 3], death: 2}}
""",
        patients="id,t,end\na,5,0\nb,6,2\nc,7,3\nd,8,1\ne,9,9\n",
    )
    assert isinstance(cohort.outcome, CompetingRisks)
    assert (cohort.outcome.causes, list(cohort.outcome.cause)) == (
        ("relapse", "death"),
        [0, 2, 1, 1],
    )
    assert cohort.flow.exclusions == (("Outcome is '9'", 1),)


@pytest.mark.parametrize(
    "values",
    [
        (1, 0),
        (1.0, 0.0),
        ("TRUE", "false"),
        ("Yes", "no"),
        ("Dead", "alive"),
        ("1:DECEASED", "0:LIVING"),
    ],
)
def test_plain_events_are_read(from_table, values):
    cohort = from_table({"days": [3, 4], "status": values}, time="days", event="status")
    assert (list(cohort.outcome.event), cohort.outcome.unit) == ([True, False], "days")


@pytest.mark.parametrize(
    ("header", "values", "named", "events"),
    [
        ("status", [1, 2, 2], "2", [False, True, True]),
        ("status", [0, 1, 2], "2", [False, False, True]),
        ("censored", [0, 1, 1], "0", [True, False, False]),
        ("alive", ["yes", "no", "no"], "No", [False, True, True]),
    ],
)
def test_other_events_must_be_named(from_table, header, values, named, events):
    columns = {"t": [3, 4, 5], header: values}
    with pytest.raises(InputError, match="not plain which is the event"):
        from_table(columns, time="t", event=header)
    assert list(from_table(columns, time="t", event=header, positive=named).outcome.event) == events


def test_cnsr_is_the_opposite_of_an_event(from_table):
    cohort = from_table({"AVAL": [3, 4, 5], "CNSR": [0, 1, 2]}, time="AVAL", event="CNSR")
    assert list(cohort.outcome.event) == [True, False, False]


def test_an_unknown_status_is_never_taken_for_censored_or_negative(from_table):
    columns = {"t": [3, 4, 5], "status": ["relapse", "well", "unknown"]}
    with pytest.raises(InputError, match="list both `event_value` and `censored_value`"):
        from_table(columns, time="t", event="status", positive="relapse")
    with pytest.raises(InputError, match="list both `positive` and `negative`"):
        from_table(columns, outcome="status", positive="relapse")


def test_unusable_follow_up_is_excluded_and_counted(from_table):
    cohort = from_table(
        {"t": [5, 0, -2, None, 7, 9], "dead": [1, 1, 0, 1, None, 0]}, time="t", event="dead"
    )
    assert list(cohort.outcome.time) == [5, 9]
    assert cohort.flow.exclusions == (
        ("Outcome not recorded", 1),
        ("No follow-up time", 1),
        ("Follow-up time of zero or less", 2),
    )


def test_three_values_are_classes_and_a_measurement_is_no_outcome(from_table):
    outcome = from_table({"x": [1, 2, 3, 4], "y": ["b", "A", "c", "B "]}, outcome="y").outcome
    assert isinstance(outcome, Classes) and list(outcome.codes) == [1, 0, 2, 1]
    with pytest.raises(InputError, match="30 different values"):
        from_table({"x": range(30), "y": np.arange(30) / 7}, outcome="y")


@pytest.mark.parametrize(
    ("values", "stray"),
    [
        (["1.2", "<0.5", "3", "4"], "<0.5"),
        (["12", "pending", "31", "44"], "pending"),
        (["1,200", "3,400", "5,100", "900"], "1,200"),
        ([f"{n}%" for n in range(12)], "0%"),
    ],
)
def test_a_spoiled_number_column_never_becomes_categories(from_table, values, stray):
    columns = {"psa": values, "y": [n % 2 for n in range(len(values))], "age": 50}
    with pytest.raises(InputError, match=f"'psa' holds '{stray}'"):
        from_table(columns, outcome="y")
    assert list(from_table(columns, outcome="y", drop=["PSA"]).clinical) == ["age"]


def test_ranges_are_levels_and_none_is_a_treatment(from_table):
    columns = {"age": ["<50", ">=50", "<50"], "drug": ["None", "taxol", "NA"], "y": [0, 1, 1]}
    clinical = from_table(columns, outcome="y").clinical
    assert list(clinical["age"].cat.categories) == ["<50", ">=50"]
    assert list(clinical["drug"].cat.codes) == [0, 1, -1]


def test_a_patient_with_two_rows_is_refused_even_when_no_id_is_named(from_table):
    columns = {"sample_id": ["s1", "s2", "s3"], "Patient": ["a", "b", "A"], "y": [0, 1, 0]}
    with pytest.raises(InputError, match="several rows for 'a', 'A'"):
        from_table(columns, outcome="y")


def test_exact_copies_and_xenas_other_samples_are_counted_in_the_flow(from_table):
    ids = ["TCGA-05-4244-11", "TCGA-05-4244-01", "TCGA-05-4249-01", "TCGA-05-4249-01"]
    cohort = from_table(
        {"sampleID": ids, "purity": [0, 0.7, 0.5, 0.5], "y": [1, 1, 0, 0]}, outcome="y"
    )
    assert cohort.clinical["purity"].to_dict() == {"TCGA-05-4244": 0.7, "TCGA-05-4249": 0.5}
    assert [count for _, count in cohort.flow.exclusions] == [1, 1]


def test_a_row_of_units_or_totals_changes_neither_a_column_nor_the_outcome(from_table):
    columns = {"id": [None, "a", "b", "c", "Total"], "age": ["years", 50, 60, 70, 180]}
    cohort = from_table(columns | {"y": [None, 1, 1, 0, 2]}, outcome="y")
    assert list(cohort.clinical["age"]) == [50, 60, 70]
    assert list(cohort.outcome.event) == [True, True, False]


def test_a_date_is_a_date_or_a_year_but_not_a_spreadsheets_serial_number(read):
    table = "Patient ID,Months,Status,Seen\na,1,1,2019\nb,2,0,{}\n"
    assert list(read("date: Seen", patients=table.format(2020)).clinical["Seen"]) == [2019, 2020]
    with pytest.raises(InputError, match="'43525', which is not a date"):
        read("date: Seen", patients=table.format(43525))


@pytest.mark.parametrize("line", ["date: Surgery", "roles: {date: Surgery}"])
def test_the_date_key_and_a_studys_date_role_are_one(read, line):
    cohort = read(line, roles={"date": "the date of surgery"})
    assert cohort.design == {"date": "date"}
    assert cohort.clinical["date"].idxmin() == "NA12878"


def test_row_numbers_are_no_predictor_and_any_unique_id_serves(from_table):
    columns = {"Unnamed: 0": [1, 2], "Deidentified.ID": ["07", "08"], "age": [50, 60], "y": [0, 1]}
    cohort = from_table(columns, outcome="y")
    assert cohort.clinical.to_dict() == {"age": {"07": 50, "08": 60}}


def samples_of_patients(header, names, each=2):
    event = np.random.default_rng(0).integers(0, 2, len(names))
    rows = {"sample_id": range(each * len(names)), header: np.repeat(names, each)}
    return rows | {"y": np.repeat(event, each)}


@pytest.mark.parametrize("each", [2, 4])
@pytest.mark.parametrize("names", [[f"P{i}" for i in range(40)], range(1, 41)])
@pytest.mark.parametrize("header", ["Case", "Patient No.", "Patient #", "patient_name", "who"])
def test_several_samples_a_patient_are_refused(from_table, header, names, each):
    table = samples_of_patients(header, names, each)
    for options in ({}, {"id": "sample_id"}, {"id": "sample_id", "drop": [header]}):
        with pytest.raises(InputError, match="several rows"):
            from_table(table, outcome="y", **options)
    assert from_table(table, outcome="y", id="sample_id", allow=[header]).n_patients == 40 * each


def test_repeats_with_unlike_outcomes_are_refused_only_under_a_patients_header(from_table):
    pairs = {"sample_id": range(80), "y": [0, 1] * 40}
    names = np.repeat([f"P{i}" for i in range(40)], 2)
    assert from_table(pairs | {"matched_pair": names}, outcome="y").n_patients == 80
    with pytest.raises(InputError, match="'patient_id' repeats"):
        from_table(pairs | {"patient_id": names}, outcome="y", id="sample_id")


@pytest.mark.parametrize(
    "header", ["progression_free", "DiseaseFree", "event_free", "survival", "no_recurrence", "NED"]
)
@pytest.mark.parametrize("values", [["yes", "no", "no"], [1, 0, 0]])
def test_being_free_of_the_event_is_not_taken_for_it(from_table, header, values):
    table = {"t": [1, 2, 3], header: values}
    with pytest.raises(InputError, match="not plain which is the event"):
        from_table(table, time="t", event=header)
    assert from_table(table, time="t", event=header, positive=str(values[1])).outcome.n_events == 2


@pytest.mark.parametrize("header", ["survival_status", "Disease Free Survival Event"])
def test_a_header_that_names_the_event_is_plain(from_table, header):
    cohort = from_table({"t": [1, 2, 3], header: [1, 0, 0]}, time="t", event=header)
    assert cohort.outcome.n_events == 1


@pytest.mark.parametrize(
    ("sides", "stray"),
    [(["yes", "no"], "ask Dr B"), (["0", "1"], "yse")]
    + [(["resistant", "sensitive"], word) for word in ("n.a.", "Not Available", "pending")],
)
def test_stray_words_make_no_classes(from_table, sides, stray):
    with pytest.raises(InputError, match=f"'{stray}', which would be taken for a class"):
        from_table({"y": [*sides * 20, stray], "x": range(41)}, outcome="y")
    three = from_table({"y": [*sides, "partial"] * 9, "x": range(27)}, outcome="y")
    assert len(three.outcome.labels) == 3


@pytest.mark.parametrize(
    ("header", "names", "each"),
    [
        ("patient_id", [f"P{i}" for i in range(30)], 25),
        ("donor", [f"P{i}" for i in range(30)], 25),
        ("subject_id", [f"101-01-{i:03}" for i in range(60)], 3),
        ("Pt", range(101, 161), 3),
        ("study_no", range(1001, 7001, 100), 3),
        ("Pt", np.delete(np.arange(1, 62), 7), 3),
    ],
)
def test_patients_are_seen_however_they_are_numbered(from_table, header, names, each):
    table = pd.DataFrame(samples_of_patients(header, names, each))
    by_outcome = table.assign(y=np.sort(table["y"]))
    for rows in (table, by_outcome):
        uneven = rows.sample(frac=0.8, random_state=0)
        for each_way in (rows.sample(frac=1, random_state=0), uneven.sort_index()):
            with pytest.raises(InputError, match=f"'{header}' repeats"):
                from_table(each_way, outcome="y", id="sample_id", drop=[header])


def test_a_dropped_column_that_defines_the_outcome_is_no_column_of_patients(from_table):
    rng = np.random.default_rng(0)
    months, kinds = rng.integers(1, 31, 300), rng.integers(0, 15, 300)
    for leak, y in ((months, months <= 12), ([f"T{kind}" for kind in kinds], kinds % 3)):
        table = pd.DataFrame({"age": rng.normal(size=300), "leak": leak, "y": y})
        assert list(from_table(table, outcome="y", drop=["leak"]).clinical) == ["age"]
    # Sorted by it, the rows may as well be patients' samples.
    with pytest.raises(InputError, match="together with --drop 'leak'"):
        from_table(table.sort_values("leak"), outcome="y", drop=["leak"])
    cohort = from_table(table.sort_values("leak"), outcome="y", drop=["leak"], allow=["leak"])
    assert list(cohort.clinical) == ["age"]


def test_a_patient_in_both_cohorts_is_seen_under_a_rewritten_id(read):
    other = "Patient ID,Months,Status\n7,3,dead\nQ,4,alive\n"
    with pytest.raises(InputError, match="'7' are also in the development"):
        read("validation: {B: {clinical: {file: other.csv, id: patient id}}}", other=other)


def test_rows_without_ids_overlap_only_within_one_table(read):
    head = "version: 1\nclinical: a.csv\noutcome: {type: binary, column: y}\n"
    tables = {"a": "x,y\n1,0\n2,1\n", "b": "x,y\n3,0\n4,1\n"}
    cohort = read("validation: {B: {clinical: b.csv}}", head=head, **tables)
    assert list(cohort.validation["B"].patients) == ["B row 1", "B row 2"]
    with pytest.raises(InputError, match="also in the development"):
        read("validation: {B: {clinical: ./a.csv}}", head=head, **tables)


@pytest.mark.parametrize(
    ("header", "unit"),
    [("Years from day of surgery", "years"), ("os_month", "months"), ("months (days/30)", None)],
)
def test_the_unit_is_the_one_that_the_header_names(from_table, header, unit):
    table = {header: [1, 2], "died": [0, 1], "age": [50, 60]}
    read = from_table(table, time=header, event="died").outcome.unit
    assert (read if read in ("days", "months", "years") else None) == unit


def test_counts_that_mark_a_class_are_no_column_of_patients(from_table):
    rng = np.random.default_rng(0)
    kinds = np.sort(rng.integers(0, 3, 500))
    means = np.exp(rng.normal(3, 2, 500) + rng.normal(0, 2, (3, 500)))[kinds]
    counts = pd.DataFrame(rng.negative_binomial(5, 5 / (5 + means))).add_prefix("G")
    assert from_table(counts.assign(y=kinds), outcome="y").n_patients == 500
    with pytest.raises(InputError, match="'Pt' repeats"):
        from_table(counts.assign(y=kinds, Pt=np.arange(500) // 2 + 101), outcome="y")


@pytest.mark.parametrize("space", ["\xa0", "\u202f"])
def test_thousands_parted_by_a_fixed_space_never_become_categories(from_table, space):
    with pytest.raises(InputError, match="thousands separators"):
        from_table(
            {"ca125": [f"{n}{space}500" for n in range(1, 13)], "y": [0, 1] * 6}, outcome="y"
        )
