# R's entry in luad.py: cv.glmnet on a shortened path, and a loop of coxph.fit for the screens.
suppressMessages({library(glmnet); library(survival)})

filter_genes <- function(logged, seen) {
  x <- logged[seen, ]
  share <- nrow(x) / 491
  spread <- sqrt(colSums((x - rep(colMeans(x), each = nrow(x)))^2) / (nrow(x) - 1)) * log(2)
  logged[, spread > 0.4 & colSums(x > 0) >= 200 * share & colSums(2^x - 1) > 500 * share]
}

screen <- function(x, y, seen, limit) {
  control <- coxph.control()
  rows <- x[seen, ]
  y <- y[seen]
  p <- suppressWarnings(vapply(seq_len(ncol(x)), function(j) {
    fit <- coxph.fit(rows[, j, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron", NULL,
                     resid = FALSE)
    2 * pnorm(-abs(fit$coefficients) / sqrt(fit$var[1]))
  }, 0))
  x[, which(p < limit), drop = FALSE]
}

# The filters and screens, once for all the feature sets that use them.
prepare <- function(logged, mutated, y, seen) {
  genes <- filter_genes(logged, seen)
  mutations <- mutated[, colSums(mutated[seen, ]) >= 30 * sum(seen) / 491]
  list(filtered = list(genes, mutations),
       screened = list(screen(genes, y, seen, 3e-4), screen(mutations, y, seen, 0.08)))
}

# Products of a column of `a` and one of `b` that are non-zero in 5% of the training patients.
products <- function(a, b, train, within = FALSE) {
  enough <- crossprod(a[train, , drop = FALSE] != 0, b[train, , drop = FALSE] != 0) >= 0.05 * sum(train)
  pairs <- which(if (within) enough & upper.tri(enough) else enough, arr.ind = TRUE)
  a[, pairs[, 1], drop = FALSE] * b[, pairs[, 2], drop = FALSE]
}

feature_sets <- function(clinical, prepared, train) {
  genes <- prepared$screened[[1]]
  mutations <- prepared$screened[[2]]
  combined <- list(cbind(clinical, genes), cbind(clinical, mutations), cbind(genes, mutations),
                   cbind(clinical, genes, mutations))
  crossed <- list(products(clinical, genes, train), products(clinical, mutations, train),
                  products(genes, mutations, train))
  crossed[[4]] <- cbind(do.call(cbind, crossed), products(crossed[[2]], genes, train))
  all_pairs <- cbind(combined[[4]], products(combined[[4]], combined[[4]], train, within = TRUE))
  c(list(clinical), prepared$filtered, prepared$screened, combined, Map(cbind, combined, crossed),
    list(all_pairs))
}

# Test C at lambda.min. `folds` is 0 for a test patient. Only the first 40 of glmnet's 100 default
# penalties are tried: the best lies among them, and the rest take minutes on the interactions.
test_c <- function(x, y, folds) {
  if (ncol(x) == 0) return(0.5)
  if (ncol(x) == 1) x <- cbind(x, 0)  # glmnet needs two columns
  train <- folds > 0
  ratio <- (if (sum(train) < ncol(x)) 1e-2 else 1e-4)^(39 / 99)
  cv <- suppressWarnings(cv.glmnet(x[train, ], y[train], family = "cox", foldid = folds[train],
                                   cox.ties = "breslow", nlambda = 40, lambda.min.ratio = ratio))
  score <- round(drop(predict(cv, x[!train, ], s = "lambda.min")), 10)
  concordance(y[!train] ~ score, reverse = TRUE)$concordance
}

# Leak-free, then as published. The clinical columns come imputed: patients × columns × splits.
splits <- function(time, event, folds, baseline, papers, fpkm, mutated) {
  y <- Surv(time, event)
  test_c(papers, y, folds[, 1])  # to warm up: a second whole run would take minutes
  cpu <- function(seconds) sum(seconds[c("user.self", "sys.self")])
  once <- system.time({
    logged <- log2(fpkm + 1)
    on_everyone <- prepare(logged, mutated, y, rep(TRUE, length(time)))
  })
  each <- system.time(c_index <- sapply(seq_len(ncol(folds)), function(i) {
    train <- folds[, i] > 0
    sets <- c(feature_sets(baseline[, , i], prepare(logged, mutated, y, train), train),
              feature_sets(papers, on_everyone, train))
    vapply(sets, test_c, 0, y, folds[, i])
  }))
  list(seconds = cpu(once) + cpu(each), c_index = c_index)
}
