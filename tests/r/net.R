# Writes net.json. Run from this folder, with glmnet 4.1, which weights Cox folds by their events:
# Rscript net.R
suppressMessages({library(glmnet); library(survival)})
set.seed(1)

simulate <- function(n, p) {
  x <- matrix(rnorm(n * p), n) + 0.6 * rnorm(n)
  risk <- x[, 1] - 0.7 * x[, 2] + 0.5 * x[, 3]
  x <- round(sweep(x, 2, rep_len(c(1, 10, 0.5), p), "*") + 2, 2)
  failure <- rexp(n, exp(risk)); censoring <- rexp(n, 0.6)
  list(x = x, class = rbinom(n, 1, plogis(risk)), time = ceiling(10 * pmin(failure, censoring)),
       event = as.integer(failure <= censoring), offset = round(rnorm(n, sd = 0.3), 2),
       folds = sample(rep_len(1:4, n)), factors = rep_len(c(0, 1, 2, 1, 1, 0.5, rep(1, p)), p))
}
data <- list(tall = simulate(70, 6), wide = simulate(40, 50))

net <- function(table, family, alpha, factors = FALSE, offset = FALSE) {
  d <- data[[table]]
  shared <- list(x = d$x, y = if (family == "cox") Surv(d$time, d$event) else d$class,
                 family = family, alpha = alpha, thresh = 1e-16, maxit = 1e8,
                 offset = if (offset) d$offset,
                 penalty.factor = if (factors) d$factors else rep(1, ncol(d$x)))
  path <- do.call(glmnet, shared)
  # Given the penalties, glmnet fits each fold at them and does not interpolate.
  lambdas <- head(path$lambda, 40)
  cv <- do.call(cv.glmnet, c(shared, list(lambda = lambdas, foldid = d$folds)))
  steps <- c(5, 20, length(lambdas))
  list(table = table, family = family, alpha = alpha, factors = factors, offset = offset,
       n_lambdas = length(path$lambda), lambdas = lambdas, steps = steps,
       coefs = t(unname(as.matrix(path$beta[, steps]))),
       intercepts = if (family == "cox") 0 * steps else unname(path$a0[steps]),
       cv_mean = cv$cvm, cv_se = cv$cvsd, min = cv$index[1], one_se = cv$index[2])
}
nets <- list()
for (family in c("binomial", "cox")) for (table in names(data)) {
  for (alpha in c(1, 0.4, 0)) nets <- c(nets, list(net(table, family, alpha)))
  for (alpha in c(1, 0)) nets <- c(nets, list(net(table, family, alpha, factors = TRUE)))
  nets <- c(nets, list(net(table, family, 1, offset = TRUE)))
}

cox <- function(ties) {
  d <- data$tall
  fit <- function(x) coxph(Surv(d$time, d$event) ~ x, ties = ties, eps = 1e-11)
  alone <- t(apply(d$x, 2, function(x) coef(summary(fit(x)))[c(1, 3, 5)]))
  list(joint = unname(coef(fit(d$x))), alone = alone)
}

packages <- c("glmnet", "survival")
jsonlite::write_json(list(
  versions = c(list(R = as.character(getRversion())),
               sapply(packages, function(p) as.character(packageVersion(p)), simplify = FALSE)),
  data = data, nets = nets, cox = list(efron = cox("efron"), breslow = cox("breslow")),
  concordance = with(data$tall, concordance(Surv(time, event) ~ round(x[, 1]), reverse = TRUE))$concordance
), "net.json", digits = I(10), auto_unbox = TRUE)
