# Nested backward elimination in plain R, for ihc_elimination.py.
# It is Newton's method on BLAS, with the Python solver's warm starts and reuse of the Hessian.

softmax <- function(eta) {
  odds <- exp(eta - eta[cbind(seq_len(nrow(eta)), max.col(eta, "first"))])
  odds / rowSums(odds)
}

hessian_root <- function(x, p, contrasts, ridge) {
  m <- ncol(contrasts); k <- ncol(x)
  means <- p %*% contrasts
  h <- matrix(0, m * k, m * k)
  for (a in 1:m) for (b in a:m) {
    w <- drop(p %*% (contrasts[, a] * contrasts[, b])) - means[, a] * means[, b]
    h[(a - 1) * k + 1:k, (b - 1) * k + 1:k] <- crossprod(x, x * w)
  }
  diag(h) <- diag(h) + ridge
  chol(h)
}

newton <- function(x, y, contrasts, ridge, theta) {
  at <- function(theta) {
    p <- softmax(x %*% tcrossprod(theta, contrasts))
    list(theta = theta, p = p, objective = sum(ridge * theta^2) / 2 - sum(log(p[y])))
  }
  divide <- function(g) backsolve(root, backsolve(root, g, transpose = TRUE))
  fit <- at(theta); root <- NULL; fall <- Inf
  repeat {
    g <- c(crossprod(x, fit$p - y) %*% contrasts + ridge * fit$theta)
    if (!is.null(root)) step <- divide(g)
    if (is.null(root) || sum(step * g) > max(0.05 * fall, 1e-12)) {
      root <- hessian_root(x, fit$p, contrasts, ridge)
      step <- divide(g)
    }
    if ((fall <- sum(step * g)) < 1e-12) return(fit)
    while ((tried <- at(fit$theta - step))$objective > fit$objective + 1e-9) step <- step / 2
    fit <- tried
  }
}

lowest_auc <- function(p, y) {
  cases <- colSums(y)
  ranks <- apply(round(p, 10), 2, rank)
  min((colSums(ranks * y) - cases * (cases + 1) / 2) / (cases * (nrow(y) - cases)))
}

# The dual bound of helpers.models.elimination.lowest_ratios.
lowest_ratio <- function(fit, move, kept, x, contrasts, ridge) {
  change <- x %*% tcrossprod(move, contrasts)
  change <- change - rowSums(change * fit$p)
  reach <- 1 / max(-change, 1)
  moved <- pmax.int(fit$p * (1 + reach * change), 1e-300)
  penalty <- sum((ridge * kept) * (fit$theta + reach * move)^2) / 2
  2 * (-sum(moved * log(moved)) - penalty - fit$objective)
}

eliminate <- function(x, y, owners, penalty, bar, bounded) {
  contrasts <- contr.poly(ncol(y)); m <- ncol(contrasts)
  ridge <- penalty * (owners > 0)
  fit <- newton(x, y, contrasts, ridge, matrix(0, ncol(x), m))
  meets_bar <- lowest_auc(fit$p, y) >= bar
  while (meets_bar && length(left <- unique(owners[-1])) > 1) {
    covariance <- chol2inv(hessian_root(x, fit$p, contrasts, ridge))
    moves <- lapply(left, function(marker) {
      own <- rep(owners == marker, m)
      matrix(-covariance[, own] %*% solve(covariance[own, own], fit$theta[own]), ncol = m)
    })
    weakness <- function(ratio, i) pchisq(ratio, m * sum(owners == left[i]), lower.tail = FALSE)
    hopes <- sapply(seq_along(left), function(i) {
      if (!bounded) return(Inf)
      weakness(lowest_ratio(fit, moves[[i]], owners != left[i], x, contrasts, ridge) - 1e-4, i)
    })
    best <- list(weakness = -1)
    for (i in order(-hopes)) {
      if (hopes[i] < best$weakness) break
      kept <- owners != left[i]
      refit <- newton(x[, kept], y, contrasts, ridge[kept], (fit$theta + moves[[i]])[kept, ])
      refit$weakness <- weakness(2 * (refit$objective - fit$objective), i)
      if (refit$weakness > best$weakness) best <- c(refit, list(kept = kept))
    }
    if (lowest_auc(best$p, y) < bar) break
    fit <- best; x <- x[, best$kept]; ridge <- ridge[best$kept]; owners <- owners[best$kept]
  }
  list(owners = owners, coefficients = tcrossprod(fit$theta, contrasts))
}

nested <- function(x, owners, codes, folds, penalty, bar, bounded, repeats) {
  x <- cbind(1, x); owners <- c(0, owners)
  y <- outer(codes, sort(unique(codes)), "==")
  timed(function() {
    eta <- matrix(0, nrow(y), ncol(y)); panels <- list()
    for (fold in sort(unique(folds))) {
      test <- folds == fold
      model <- eliminate(x[!test, ], y[!test, ], owners, penalty, bar, bounded)
      eta[test, ] <- x[test, owners %in% model$owners] %*% model$coefficients
      panels[[fold]] <- I(unique(model$owners[-1]))
    }
    list(panels = panels, probabilities = softmax(eta))
  }, repeats)
}
