# For benchmarks.analysis_speed: Rscript logit_models.R FILE clmm|glmer
# Prints the seconds of one fit with default settings, then each condition's estimate and error.
suppressMessages({library(lme4); library(ordinal)})
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1], colClasses = c(worker = "factor", item = "factor", condition = "factor"))
model <- factor(value) ~ condition + (1 | worker) + (1 | item) + (1 | worker:condition) + (1 | item:condition)
time <- system.time(
  found <- coef(summary(if (arguments[2] == "clmm") clmm(model, data = d) else glmer(model, d, binomial)))
)
cat(time[["user.self"]] + time[["sys.self"]], "\n")
write.table(found[startsWith(rownames(found), "condition"), 1:2, drop = FALSE], col.names = FALSE, row.names = FALSE)
