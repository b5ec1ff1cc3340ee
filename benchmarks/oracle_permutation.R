# ORACLE's permutation test in plain R, written for speed. Each column of `time`, `event` and
# `folds` is one arrangement of the outcomes.
suppressMessages({library(glmnet); library(survival)})

# The largest log-rank z over all cuts that leave a tenth of the patients a side.
best_log_rank <- function(score, time, event) {
  score <- round(score, 10)
  high <- outer(score, sort(unique(score)), ">")
  high <- high[, pmin(colSums(high), colSums(!high)) >= 0.1 * length(score), drop = FALSE]
  if (!ncol(high)) return(-1)
  times <- unique(time[event == 1])
  at_risk <- outer(times, time, "<=")
  n <- rowSums(at_risk)
  d <- drop(outer(times, time, "==") %*% event)
  share <- at_risk %*% high / n
  variance <- colSums(share * (1 - share) * d * (n - d) / pmax(n - 1, 1))
  max((drop(event %*% high) - colSums(share * d)) / sqrt(variance), na.rm = TRUE)
}

permutation_test <- function(clinical, proteins, time, event, folds, alphas) {
  control <- coxph.control()
  clinical <- scale(clinical)
  proteins <- scale(proteins)
  analyse <- function(k) {
    y <- Surv(time[, k], event[, k])
    wald <- apply(proteins, 2, function(x) {
      fit <- coxph.fit(matrix(x), y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
      fit$coefficients^2 / drop(fit$var)
    })
    x <- cbind(clinical, proteins[, order(-wald)[1:4]])
    scores <- sapply(alphas, function(alpha) {
      cv <- cv.glmnet(x, y, family = "cox", foldid = folds[, k], alpha = alpha, cox.ties = "breslow")
      drop(x %*% cv$glmnet.fit$beta[, cv$index[1]])
    })
    concordances <- apply(scores, 2, function(score) {
      concordancefit(y, score, reverse = TRUE, std.err = FALSE)$concordance
    })
    best_log_rank(scores[, which.max(concordances)], time[, k], event[, k])
  }
  analyse(1)  # to warm up; a whole second run would take minutes
  spent <- system.time(statistics <- suppressWarnings(sapply(seq_len(ncol(time)), analyse)))
  list(statistics = statistics, seconds = sum(spent[c("user.self", "sys.self")]))
}
