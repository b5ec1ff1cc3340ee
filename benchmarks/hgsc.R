# R's entry in hgsc.py: cv.glmnet with its defaults, and a vectorised ANOVA.
suppressMessages(library(glmnet))

# Median-of-ratios normalisation against the training patients, then log2. Genes are in rows.
normalised <- function(counts, logs, train) {
  reference <- rowMeans(logs[, train])
  read <- is.finite(reference)
  ratios <- logs[read, ] - reference[read]
  sizes <- exp(apply(ratios, 2, function(r) median(r[is.finite(r)])))
  log2(counts / rep(sizes, each = nrow(counts)) + 1)
}

# The features (rows) with an ANOVA p below 0.05 in the training patients.
screen <- function(x, event, train) {
  sums <- x %*% cbind(train & event, train & !event)
  sizes <- c(sum(train & event), sum(train & !event))
  n <- sum(sizes)
  between <- (sums[, 1] / sizes[1] - sums[, 2] / sizes[2])^2 * prod(sizes) / n
  within <- drop((x * x) %*% train) - rowSums(sums)^2 / n - between
  which(between / within * (n - 2) > qf(0.95, 1, n - 2))
}

# The coefficients at lambda.min. `folds` is 0 for a test patient. By default glmnet stops early
# and interpolates each fold's own path; `exact` has it converge at the whole data's penalties.
lasso <- function(x, event, folds, exact = FALSE) {
  p <- ncol(x)
  if (p == 0) return(numeric(0))
  if (p == 1) x <- cbind(x, 0)  # glmnet needs two columns
  train <- folds > 0
  x <- x[train, ]
  y <- event[train]
  cv <- suppressWarnings(if (exact) {
    tight <- list(thresh = 1e-12, maxit = 1e7)
    lambda <- glmnet(x, y, family = "binomial", control = tight)$lambda
    cv.glmnet(x, y, family = "binomial", foldid = folds[train], lambda = lambda, control = tight)
  } else {
    cv.glmnet(x, y, family = "binomial", foldid = folds[train])
  })
  cv$glmnet.fit$beta[seq_len(p), cv$index["min", 1]]
}

auc <- function(score, event) {
  cases <- sum(event)
  (sum(rank(round(score, 10))[event]) - cases * (cases + 1) / 2) / (cases * sum(!event))
}

nested_repeat <- function(event, selecting, fitting, is_counts, n_exact, clinical, ...) {
  event <- event == 1
  layers <- lapply(list(...), t)
  models <- unlist(lapply(1:3, function(k) combn(length(layers) + 1, k, simplify = FALSE)),
                   recursive = FALSE)
  one_fold <- function(fold, logs, exact = FALSE) {
    train <- selecting[, fold] > 0
    gaps <- which(is.na(clinical), arr.ind = TRUE)
    clinical[gaps] <- colMeans(clinical[train, ], na.rm = TRUE)[gaps[, 2]]
    screened <- lapply(seq_along(layers), function(i) {
      x <- if (is_counts[i]) normalised(layers[[i]], logs[[i]], train) else layers[[i]]
      t(x[screen(x, event, train), , drop = FALSE])
    })
    selected <- lapply(c(list(clinical), screened), function(x) {
      x[, abs(lasso(x, event, selecting[, fold], exact)) > 1e-10, drop = FALSE]
    })
    vapply(models, function(types) {
      x <- do.call(cbind, selected[types])
      weights <- lasso(x, event, fitting[, fold], exact)
      auc(drop(x[!train, , drop = FALSE] %*% weights), event[!train])
    }, 0)
  }
  # One fit warms R up: a second whole run would take minutes.
  lasso(t(layers[[1]][1:20, ]), event, selecting[, 1])
  seconds <- system.time({
    logs <- Map(function(x, counts) if (counts) log(x), layers, is_counts == 1)
    aucs <- rowMeans(sapply(seq_len(ncol(selecting)), one_fold, logs))
  })
  list(seconds = sum(seconds[c("user.self", "sys.self")]), auc = aucs,
       exact_auc = sapply(seq_len(n_exact), one_fold, logs, exact = TRUE))
}
