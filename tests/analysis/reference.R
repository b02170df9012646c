# Writes reference.json from the files of generated.py, whose first lines give the command.
# It needs lmerTest, ordinal, sandwich and jsonlite.
suppressMessages(library(lmerTest))
read <- function(name) read.csv(file.path(commandArgs(TRUE)[1], paste0(name, ".csv")))
estimate <- function(estimate, se, df) {
  list(estimate = estimate, se = se, df = df, p = 2 * pt(-abs(estimate / se), df))
}

mixed <- function(name, terms) {
  control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  fit <- lmer(reformulate(c("condition", sprintf("(1|%s)", terms)), "value"), read(name), control = control)
  parts <- as.data.frame(VarCorr(fit))
  contrast <- function(weights) {
    found <- contest1D(fit, weights)
    estimate(found$Estimate, found$`Std. Error`, found$df)
  }
  list(
    a = contrast(c(1, 0, 0)), b_a = contrast(c(0, 1, 0)), c_b = contrast(c(0, -1, 1)),
    variances = as.list(setNames(parts$vcov, tolower(parts$grp))),
    criterion = REMLcrit(fit), singular = isSingular(fit)
  )
}
full <- c("worker", "item", "worker:condition", "item:condition")

logit <- function(name, family) {
  d <- type.convert(read(name), as.is = FALSE)
  terms <- c("condition", sprintf("(1|%s)", if (name == "between") full[-3] else full))
  fit <- if (family == "ordinal") {
    ordinal::clmm(reformulate(terms, "factor(value)"), data = d)
  } else {
    # With its default tolerance, glmer's Laplace approximation is off in the third decimal.
    control <- glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-9))
    glmer(reformulate(terms, "value > 4"), d, binomial, control = control)
  }
  effects <- c("conditionb", "conditionc")
  contrast <- function(weights) {
    variance <- weights %*% as.matrix(vcov(fit))[effects, effects] %*% weights
    list(estimate = sum(weights * coef(summary(fit))[effects, 1]), se = sqrt(variance[1]))
  }
  list(
    b_a = contrast(c(1, 0)), c_b = contrast(c(-1, 1)),
    variances = lapply(VarCorr(fit), function(part) part[1]), deviance = -2 * c(logLik(fit))
  )
}
sets <- c("crossed", "many_raters", "singular", "between")

d <- read("crossed")
means <- tapply(d$value, d[c("item", "condition")], mean)
plain <- lm(value ~ condition, d)
robust <- sandwich::vcovCL(plain, cluster = ~ worker + item, type = "HC1")
t_test <- function(...) with(t.test(...), list(df = parameter, p = p.value, ci95 = conf.int[1:2]))
wilcoxon <- function(...) with(wilcox.test(..., exact = FALSE), list(statistic = statistic, p = p.value))
tests <- function(name) {
  own <- d$value[d$condition == name]
  baseline <- d$value[d$condition == "a"]
  term <- paste0("condition", name)
  list(
    student = t_test(own, baseline, var.equal = TRUE),
    welch = t_test(own, baseline),
    paired_item_means = t_test(means[, name], means[, "a"], paired = TRUE),
    wilcoxon_rank_sum = wilcoxon(own, baseline),
    wilcoxon_signed_rank = wilcoxon(round(means[, name] - means[, "a"], 10)),
    cluster_robust = estimate(coef(plain)[[term]], sqrt(robust[term, term]), length(unique(d$worker)) - 1)
  )
}
classical <- list(b = tests("b"), c = tests("c"))
for (method in names(classical$b)) {
  adjusted <- p.adjust(sapply(classical, function(each) each[[method]]$p), "holm")
  for (name in names(classical)) classical[[name]][[method]]$p_holm <- adjusted[[name]]
}
one_sided <- function(...) t.test(value ~ factor(condition, c("b", "a")), d, var.equal = TRUE, ...)$p.value

p <- read("choices")
x <- sapply(c("b", "c"), function(name) (p$condition == name) - (p$other == name))
fit <- glm(p$value ~ x - 1, family = binomial, control = glm.control(epsilon = 1e-14))
se <- sqrt(diag(sandwich::vcovCL(fit, cluster = p[c("worker", "item")], type = "HC0")))

tied <- read("tied_choices")
systems <- sapply(c("b", "c"), function(name) (tied$condition == name) - (tied$other == name))
clustered <- function(x, at) {
  fit <- suppressWarnings(glm(tied$value ~ x - 1, family = binomial, control = glm.control(epsilon = 1e-14)))
  variance <- sandwich::vcovCL(fit, cluster = tied[c("worker", "item")], type = "HC0")[at, at]
  estimate(coef(fit)[[at]], sqrt(variance), 11)
}

jsonlite::write_json(list(
  versions = c(R.version.string, sapply(c("lme4", "lmerTest", "ordinal", "sandwich"), function(name) paste(name, packageVersion(name)), USE.NAMES = FALSE)),
  mixed = list(
    crossed = mixed("crossed", full), many_raters = mixed("many_raters", full),
    singular = mixed("singular", full), between = mixed("between", full[-3]),
    intercepts = mixed("crossed", full[1:2])
  ),
  ordinal = sapply(sets, logit, "ordinal", simplify = FALSE),
  logistic = sapply(sets, logit, "logistic", simplify = FALSE),
  tied_choices = list(b = clustered(systems, 1), c = clustered(systems, 2), side = clustered(cbind(1, systems), 1)),
  classical = classical,
  equivalence_within_1 = max(one_sided(mu = 1, alternative = "less"), one_sided(mu = -1, alternative = "greater")),
  bradley_terry = list(b = estimate(coef(fit)[[1]], se[[1]], 11), c = estimate(coef(fit)[[2]], se[[2]], 11))
), "tests/analysis/reference.json", auto_unbox = TRUE, digits = I(11), pretty = TRUE)
