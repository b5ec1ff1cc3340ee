# R's entries in kernels.py: glmnet with its defaults, and survival's fastest Cox fit.
suppressMessages({library(glmnet); library(survival)})

# Races cv.glmnet at each alpha. Without `time`, the outcome is binomial.
net_cv <- function(x, event, folds, alphas, efron, repeats, time = NULL) {
  fit <- function(alpha) {
    if (is.null(time)) return(cv.glmnet(x, event, family = "binomial", foldid = folds, alpha = alpha))
    cv.glmnet(x, Surv(time, event), family = "cox", foldid = folds, alpha = alpha,
              cox.ties = if (efron) "efron" else "breslow")
  }
  # glmnet warns when it gives up on the smallest penalties; that only saves it time.
  race <- timed(function() suppressWarnings(lapply(alphas, fit)), repeats)
  paths <- lapply(race$result, function(cv) {
    path <- cv$glmnet.fit
    list(lambdas = path$lambda, coefs = t(unname(as.matrix(path$beta))),
         intercepts = if (is.null(time)) unname(path$a0) else 0 * path$lambda,
         lambda_min = cv$lambda.min)
  })
  list(seconds = race$seconds, paths = paths)
}

cox_screen <- function(x, event, time, repeats) {
  y <- Surv(time, event)
  control <- coxph.control()
  wald <- function(j) {
    fit <- coxph.fit(x[, j, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron", NULL,
                     resid = FALSE)
    2 * pnorm(-abs(fit$coefficients) / sqrt(fit$var[1]))
  }
  race <- timed(function() suppressWarnings(vapply(seq_len(ncol(x)), wald, 0)), repeats)
  list(seconds = race$seconds, p = race$result)
}
