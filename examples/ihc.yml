# The subtype of an ovarian carcinoma, from a panel of immunohistochemical stains.
#
# As it stands, this file reads the simulated cohort:
#   compendium simulate ihc try-ihc
#   cp examples/ihc.yml try-ihc/
#   compendium run ihc --cohort try-ihc/ihc.yml
# For your patients, change the files and columns. docs/own-cohort.md describes every key.

version: 1
simulated: true  # remove this line for real patients
name: archival

clinical:
  file: patients.csv  # one row a case; paths start from this file's folder
  id: patient

outcome:
  type: classes
  name: subtype
  column: outcome
  # Optional. Cases of any other class are left out and counted. To gather values, write
  # `classes: {high-grade serous: [HGSC, HGS], clear cell: [CCC]}`.
  classes:
    - high-grade serous
    - clear cell
    - endometrioid
    - mucinous
    - low-grade serous
    - serous borderline
    - undifferentiated

# The study's name: your column. All are optional.
roles:
  second_diagnosis: second_diagnosis  # a second pathologist's, to exclude disputed cases
  specimen_age: specimen_age  # years from fixation to staining
  age: age
  stage: stage

layers:
  ihc:
    file: ihc.csv
    scale: percent  # of tumour cells stained; `binary` or `dosage` (0, 1, 2) for scores
    # If the stains are columns of the clinical table, in place of `file`:
    # columns: [WT1, TP53, CDKN2A, HNF1B]
  ihc_second_reader: {file: ihc_second_reader.csv, scale: percent}  # optional

# Optional. A validation cohort takes over whatever it does not restate. If all series are in
# one table, give each an `include`, such as `include: {series: tumour bank}`.
validation:
  tumour bank:
    clinical: tumour_bank_patients.csv
    layers:
      ihc: {file: tumour_bank_ihc.csv, scale: percent}
      ihc_second_reader: {file: tumour_bank_ihc_second_reader.csv, scale: percent}
  validation:
    clinical: validation_patients.csv
    layers:
      ihc: {file: validation_ihc.csv, scale: percent}
      ihc_second_reader: {file: validation_ihc_second_reader.csv, scale: percent}
