# Writes hgsc.json. Run from this folder: Rscript hgsc.R
suppressMessages({library(DESeq2); library(boot)})
set.seed(3)

# Size factors: those of 12 training libraries, and of 4 new ones against the same reference.
means <- exp(rnorm(150, 3, 1.8)) %o% runif(16, 0.4, 2.5)
counts <- matrix(rnbinom(length(means), mu = means, size = 4), 150)
training <- counts[, 1:12]
reference <- exp(rowMeans(log(training)))
# Given a reference, DESeq2 rescales its factors to a geometric mean of 1. Undo that.
together <- estimateSizeFactorsForMatrix(counts, geoMeans = reference)
own <- estimateSizeFactorsForMatrix(training)
sizes <- c(own, together[13:16] * own[1] / together[1])

n <- 70
clinical <- data.frame(age = round(rnorm(n, 60, 10)), level = sample(c("a", "b", "c"), n, TRUE))
event <- rbinom(n, 1, plogis((clinical$age - 60) / 15 + (clinical$level == "c") - 0.5))
tests <- lapply(clinical, function(x) {
  fit <- glm(event ~ x, family = binomial, control = glm.control(epsilon = 1e-14))
  b <- coef(fit)[-1]
  wald <- drop(b %*% solve(vcov(fit)[-1, -1], b))
  pchisq(c(wald, fit$null.deviance - fit$deviance), length(b), lower.tail = FALSE)
})

score <- round(rnorm(n) + 1.8 * event, 1)
auc <- function(data, i) {
  lead <- outer(data$score[i][data$event[i] == 1], data$score[i][data$event[i] == 0], "-")
  mean((lead > 0) + (lead == 0) / 2)
}
resampled <- boot(data.frame(score, event), auc, R = 100000, strata = event)
limits <- boot.ci(resampled, type = "bca", L = empinf(resampled, type = "jack"))$bca[4:5]

jsonlite::write_json(list(
  versions = c(list(R = as.character(getRversion())),
               sapply(c("DESeq2", "boot"), function(p) as.character(packageVersion(p)), simplify = FALSE)),
  deseq2 = list(counts = t(counts), n_training = 12, size_factors = sizes),
  glm = list(clinical = as.list(clinical), event = event, p = tests),
  bca = list(score = score, event = event, auc = resampled$t0, limits = limits)
), "hgsc.json", digits = I(12), auto_unbox = TRUE)
