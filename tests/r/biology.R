# Writes biology.json. Run from this folder: Rscript biology.R
suppressMessages({library(edgeR); library(e1071)})
set.seed(2)

genes <- 400; group <- rep(c(0, 1), c(9, 7))
effect <- ifelse(seq_len(genes) <= 60, rnorm(genes, 0.6), 0)
means <- exp(rnorm(genes, 5, 1.2) + outer(effect, group)) %*% diag(runif(16, 0.5, 2))
counts <- matrix(1 + rnbinom(length(means), mu = means, size = 1 / rgamma(genes, 4, 20)), genes)
design <- model.matrix(~group)
libraries <- estimateDisp(calcNormFactors(DGEList(counts)), design)
tests <- topTags(glmLRT(glmFit(libraries, design)), n = Inf, sort.by = "none")$table

signature <- round(matrix(rlnorm(60 * 4, 3, 1.3), 60), 2)
shares <- prop.table(matrix(rgamma(4 * 12, 1), 4), 2)
mixtures <- round(signature %*% shares * rlnorm(60 * 12, 0, 0.25), 2)
reference <- (signature - mean(signature)) / sd(signature)
fractions <- t(apply(scale(mixtures), 2, function(y) {
  fits <- sapply(c(0.25, 0.5, 0.75), function(nu) {
    model <- svm(reference, y, type = "nu-regression", kernel = "linear", nu = nu, scale = FALSE)
    prop.table(pmax(t(model$coefs) %*% model$SV, 0))
  })
  fits[, which.min(colSums((reference %*% fits - y)^2))]
}))
rounded <- round(fractions, 1)
p <- apply(rounded, 2, function(f) wilcox.test(f[1:5], f[6:12], exact = FALSE)$p.value)

jsonlite::write_json(list(
  versions = c(list(R = as.character(getRversion())),
               sapply(c("edgeR", "e1071"), function(p) as.character(packageVersion(p)), simplify = FALSE)),
  edger = list(counts = t(counts), group = group, dispersion = libraries$tagwise.dispersion,
               log2_fold_change = tests$logFC, p = tests$PValue, fdr = tests$FDR),
  svr = list(signature = signature, mixtures = t(mixtures), fractions = fractions),
  wilcoxon = list(fractions = rounded, p = p, fdr = p.adjust(p, "BH"))
), "biology.json", digits = I(10), auto_unbox = TRUE)
