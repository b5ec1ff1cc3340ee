# Writes risk_groups.json. Run from this folder: Rscript risk_groups.R
library(survival)
set.seed(5)

# Whole months, so that events tie with each other and with entries.
score <- round(rnorm(60), 1)
months <- ceiling(rexp(60, exp(0.7 * score) / 12))
event <- rbinom(60, 1, 0.7)
entry <- sample(1:10, 60, replace = TRUE)
time <- entry + months

values <- sort(unique(score))
cuts <- Filter(function(cut) min(sum(score > cut), sum(score < cut)) >= 6, values[-1] - diff(values) / 2)
tried <- do.call(rbind, lapply(cuts, function(cut) {
  test <- survdiff(Surv(months, event) ~ I(score > cut))
  data.frame(cut_off = cut, log_rank = (test$obs[2] - test$exp[2]) / sqrt(test$var[2, 2]),
             hazard_ratio = exp(unname(coef(coxph(Surv(months, event) ~ I(score > cut))))))
}))

high <- score > 0
delayed <- Surv(entry, time, event)
curve <- survfit(delayed[high] ~ 1, conf.type = "log-log")
seen <- summary(curve)
delayed_entry <- list(
  hazard_ratio = unname(summary(coxph(delayed ~ high))$conf.int[c(1, 3, 4)]),
  # The score test of the exact likelihood is the log-rank test.
  log_rank_p = pchisq(coxph(delayed ~ high, ties = "exact")$score, 1, lower.tail = FALSE),
  time = seen$time, at_risk = seen$n.risk, survival = seen$surv, low = seen$lower,
  median = unname(seen$table["median"])
)
versions <- list(R = as.character(getRversion()), survival = as.character(packageVersion("survival")))
jsonlite::write_json(
  list(versions = versions, score = score, months = months, event = event, entry = entry,
       cuts = as.list(tried), delayed_entry = delayed_entry),
  "risk_groups.json", digits = 12, auto_unbox = TRUE, na = "null"
)
