# Time to recurrence of ovarian cancer, from serum proteins measured in remission.
#
# As it stands, this file reads the simulated cohort:
#   compendium simulate oracle try-oracle
#   cp examples/oracle.yml try-oracle/
#   compendium run oracle --cohort try-oracle/oracle.yml
# For your patients, change the files and columns. docs/own-cohort.md describes every key.

version: 1
simulated: true  # remove this line for real patients
name: Simulated discovery cohort

clinical:
  file: patients.csv  # one row a patient; paths start from this file's folder
  id: patient

outcome:
  type: survival
  name: time to recurrence
  time: time  # from the blood draw
  unit: months
  event: outcome  # 1/0 or yes/no; otherwise add `event_value: YOUR WORD`

batch: batch  # the run, kit lot or plate; the proteins are harmonised across these

# The study's name: your column. All are optional.
roles:
  age: age
  advanced_stage: advanced_stage  # yes/no or 1/0, as are the next three
  optimal_cytoreduction: optimal_cytoreduction
  neoadjuvant: neoadjuvant
  brca_or_hrd: brca_or_hrd
  ca125: ca125  # U/mL
  time_to_draw: time_to_draw  # from diagnosis, in the outcome's unit
  time_to_death: time_to_death  # from the blood draw, in the outcome's unit
  died: died

levels:
  batch: [first kit, second kit]

layers:
  proteins:
    file: proteins.csv
    scale: log2
    # If the proteins are columns of the clinical table, in place of `file`:
    # columns: [BDNF, PDGFAA, PDGFABBB, IFNg]

# Optional. For your own cohort, the parameters `plates` and `draws` take Luminex exports and a
# table of further blood draws instead.
tables:
  wells: wells.csv
  draws: draws.csv

# A validation cohort takes over whatever it does not restate.
validation:
  Simulated validation cohort:
    clinical: simulated_validation_cohort_patients.csv
    # outcome: {unit: days}  # times are converted to the development cohort's unit
    layers:
      proteins: {file: simulated_validation_cohort_proteins.csv, scale: log2}
