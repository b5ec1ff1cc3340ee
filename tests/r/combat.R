# Writes combat.json. Run from this folder: Rscript combat.R
suppressMessages(library(sva))
set.seed(4)

batch <- sample(rep(c("a", "b", "c"), c(11, 7, 5)))
covariates <- cbind(round(rnorm(23, 60, 9)), rbinom(23, 1, 0.5))
values <- matrix(rnorm(23 * 6, 8), 23) * c(a = 1, b = 1.6, c = 0.7)[batch] +
  matrix(rnorm(18), 3)[factor(batch), ] + outer(covariates[, 2], rnorm(6))
values <- round(unname(values), 3)
gappy <- replace(values, c(3, 30, 31, 100), NA)
constant <- values
constant[batch == "c", 2] <- 5

case <- function(values, reference = NULL, protect = FALSE) {
  mod <- if (protect) model.matrix(~covariates)
  adjusted <- suppressMessages(ComBat(t(values), batch, mod = mod, ref.batch = reference))
  list(values = values, reference = reference, protect = protect, adjusted = t(adjusted))
}
cases <- list(
  plain = case(values), reference = case(values, "b"), covariates = case(values, protect = TRUE),
  reference_and_covariates = case(values, "a", TRUE), missing = case(gappy),
  missing_with_all = case(gappy, "a", TRUE), constant_in_a_batch = case(constant)
)
versions <- list(R = as.character(getRversion()), sva = as.character(packageVersion("sva")))
jsonlite::write_json(
  list(versions = versions, batch = batch, covariates = covariates, cases = cases),
  "combat.json", digits = 12, auto_unbox = TRUE, na = "null", null = "null"
)
