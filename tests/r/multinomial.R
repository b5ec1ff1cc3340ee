# Writes multinomial.json. Run from this folder: Rscript multinomial.R
suppressMessages({library(nnet); library(glmnet)})
set.seed(5)

n <- 300
class <- factor(sample(4, n, replace = TRUE, prob = 4:1))
rates <- cbind(A = c(0.8, 0.3, 0.2, 0.5), B = c(0.2, 0.7, 0.3, 0.4), C = c(0.4, 0.4, 0.7, 0.3),
               D = 0.5, E = c(0.3, 0.35, 0.3, 0.45))
scores <- data.frame(apply(rates, 2, function(rate) rbinom(n, 1, rate[class])))
scores$TP53 <- factor(rbinom(n, 2, c(0.6, 0.4, 0.5, 0.4)[class]))

fit <- function(markers) {
  multinom(reformulate(markers, "class"), scores, trace = FALSE, reltol = 1e-15, maxit = 5000)
}
left <- names(scores)
full <- current <- fit(left)
path <- NULL
while (length(left) > 1) {
  smaller <- lapply(left, function(marker) fit(setdiff(left, marker)))
  ratio <- sapply(smaller, deviance) - deviance(current)
  df <- current$edf - sapply(smaller, `[[`, "edf")
  weakest <- which.max(pchisq(ratio, df, lower.tail = FALSE))
  path <- rbind(path, data.frame(removed = left[weakest], ratio = ratio[weakest], df = df[weakest]))
  left <- left[-weakest]
  current <- smaller[[weakest]]
}

# glmnet divides the log likelihood by n, and rescales penalty factors to average 1.
x <- model.matrix(~., scores)[, -1]
factors <- c(3, 1, 1, 0.5, 0.5, 2, 2)
ridge <- glmnet(x, class, "multinomial", alpha = 0, lambda = c(50, 5) * mean(factors) / n,
                penalty.factor = factors, standardize = FALSE, thresh = 1e-20)

jsonlite::write_json(list(
  versions = c(list(R = as.character(getRversion())),
               sapply(c("nnet", "glmnet"), function(p) as.character(packageVersion(p)), simplify = FALSE)),
  codes = as.integer(class) - 1, markers = names(scores), design = unname(x),
  multinom = list(coefficients = unname(coef(full)), deviance = deviance(full),
                  errors = unname(summary(full)$standard.errors)),
  path = as.list(path),
  ridge = list(penalty = 5, factors = factors,
               probabilities = unname(predict(ridge, x[1:20, ], type = "response")[, , 2]))
), "multinomial.json", digits = I(10), auto_unbox = TRUE)
