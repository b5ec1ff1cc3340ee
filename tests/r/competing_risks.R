# Writes competing_risks.json. Run from this folder: Rscript competing_risks.R
suppressMessages({library(cmprsk); library(riskRegression); library(prodlim); library(survival)})
set.seed(1)
horizons <- c(4, 10, 18)

scenario <- function(n, tidy_time, tidy_score) {
  x <- rnorm(n); z <- rbinom(n, 1, 0.4)
  times <- cbind(rexp(n, 0.04), rexp(n, 0.05 * exp(0.6 * x + 0.4 * z)), rexp(n, 0.025 * exp(-0.2 * x)))
  d <- data.frame(time = tidy_time(apply(times, 1, min)), cause = apply(times, 1, which.min) - 1,
                  strong = tidy_score(x), weak = tidy_score(0.5 * x + rnorm(n)), z = z)
  d$event <- as.integer(d$cause > 0)
  incidence <- timepoints(cuminc(d$time, d$cause), horizons)
  naive <- 1 - summary(survfit(Surv(time, cause == 1) ~ 1, d), times = horizons)$surv
  regression <- crr(d$time, d$cause, cbind(d$strong, d$z), gtol = 1e-12, maxiter = 50)
  auc <- function(formula) {
    scored <- Score(list(weak = plogis(d$weak), strong = plogis(d$strong)), formula, d,
                    times = horizons, cause = 1, metrics = "auc", null.model = FALSE)$AUC
    list(auc = scored$score$AUC, se = scored$score$se, difference = scored$contrasts$delta.AUC,
         difference_se = scored$contrasts$se, p = scored$contrasts$p)
  }
  list(data = as.list(d), incidence = c(t(incidence$est)), variance = c(t(incidence$var)),
       naive = naive, coef = unname(regression$coef), se = sqrt(diag(regression$var)),
       recurrence = auc(Hist(time, cause) ~ 1), any_event = auc(Hist(time, event) ~ 1))
}

packages <- c("cmprsk", "riskRegression", "prodlim", "survival")
jsonlite::write_json(list(
  versions = c(list(R = as.character(getRversion())),
               sapply(packages, function(p) as.character(packageVersion(p)), simplify = FALSE)),
  horizons = horizons,
  distinct = scenario(150, function(t) round(t, 6), function(s) round(s, 6)),
  tied = scenario(150, ceiling, function(s) round(s * 2) / 2)
), "competing_risks.json", digits = NA, auto_unbox = TRUE)
