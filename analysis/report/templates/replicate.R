# Repeats the headline tests. In the unpacked archive, run: Rscript replicate.R
# It needs lmerTest, sandwich for pairwise choices and ordinal for that family, and it writes
# replicated.csv.
suppressMessages(library(lmerTest))

read_text <- function(file) {
  lines <- sub("^\ufeff", "", readLines(file, encoding = "UTF-8"))
  read.csv(text = lines, colClasses = "character", na.strings = "", check.names = FALSE)
}
answers <- read_text("answers.csv")
answers <- answers[answers$status == "completed", ]
plan <- read_text("plan.csv")
conditions <- plan$name[plan$role %in% c("baseline", "condition")]
outcomes <- plan[plan$role %in% c("rating", "number", "rate", "seconds", "preference"), ]
family <- plan$name[plan$role == "family"]
all_pairs <- "all" %in% plan$name[plan$role == "pairs"]
if ("simulated" %in% answers$source) cat("These answers are simulated.\n")

# These outcomes have a row for each of the outputs that shared a screen.
together <- plan$name[plan$role == "together"]
screen <- c("worker", "block", "position")

# Items that were dealt together are not independent, so their group stands in for them.
in_groups <- function(d) {
  groups <- plan[plan$role == "group", ]
  at <- match(d$item, groups$column)
  d$item[!is.na(at)] <- groups$value[at[!is.na(at)]]
  d
}

every_pair <- function(d) {
  second <- setNames(d[c(screen, "place", "condition", "value")], c(screen, "at", "other", "rival"))
  d <- merge(d, second, by = screen)
  d$value <- (sign(d$value - d$rival) + 1) / 2
  d[as.numeric(d$place) < as.numeric(d$at), ]
}

# A change is a value less the same rater's earlier one for that item, where `minus` holds.
answers_for <- function(outcome, kind) {
  rules <- plan[plan$name == outcome, ]
  d <- values_by(rules, kind)
  minus <- rules$role == "minus"
  if (!any(minus)) return(d)
  replaced <- rules$role == "where" & rules$column %in% rules$column[minus]
  rules$role[minus] <- "where"
  earlier <- values_by(rules[!replaced, ], kind)
  key <- function(rows) paste(rows$worker, rows$item, if (outcome %in% together) rows$condition)
  d$value <- d$value - earlier$value[match(key(d), key(earlier))]
  d[!is.na(d$value), ]
}

values_by <- function(rules, kind) {
  d <- answers
  d$value <- as.numeric(d[[rules$column[rules$role == kind]]])
  if (kind == "preference" && "together" %in% rules$role) d <- every_pair(d)
  for (at in seq_len(nrow(rules))) {
    column <- rules$column[at]
    cells <- if (column %in% names(d)) as.numeric(d[[column]]) else rep(NA, nrow(d))
    matches <- cells %in% as.numeric(rules$value[at])
    switch(rules$role[at],
      where = d <- d[matches, ],
      unless = , missing = d <- d[!matches, ],
      complement = d$value <- 1 - d$value,
      credited_by = {
        d$condition <- ifelse(cells == 1, d$condition, d$other)
        d <- d[cells %in% c(0, 1), ]
      }
    )
  }
  if (kind == "seconds") d$value <- log(ifelse(d$value > 0, d$value, NA))
  d[!is.na(d$value), ]
}

# Each model compares the first of `conditions` with the rest.
mixed_model <- function(d, conditions, kind) {
  d$condition <- droplevels(factor(d$condition, conditions))
  stopifnot("the baseline has no answers" = levels(d$condition)[1] == conditions[1])
  terms <- "condition"
  # A term is left out where the design cannot separate it from another.
  for (name in c("worker", "item")) {
    levels <- length(unique(d[[name]]))
    cells <- nrow(unique(d[c(name, "condition")]))
    if (levels > 1 && levels < nrow(d)) {
      terms <- c(terms, sprintf("(1 | %s)", name))
      if (cells > levels && cells < nrow(d)) terms <- c(terms, sprintf("(1 | %s:condition)", name))
    }
  }
  points <- length(unique(d$value))
  most <- c(linear = 0, logistic = 2, ordinal = 21)[[family]]
  if (kind %in% c("rating", "rate") && points <= most) return(logit_model(d, terms, points))
  control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  found <- coef(summary(lmer(reformulate(terms, "value"), d, control = control)))[-1, , drop = FALSE]
  data.frame(
    condition = levels(d$condition)[-1],
    estimate = found[, 1], se = found[, 2], df = found[, 3], p = found[, 5]
  )
}

# R's p values are from the normal distribution, so they are a little below the report's.
logit_model <- function(d, terms, points) {
  for (name in c("value", "worker", "item")) d[[name]] <- factor(d[[name]])
  formula <- reformulate(terms, "value")
  fit <- if (points == 2) glmer(formula, d, binomial) else ordinal::clmm(formula, data = d)
  others <- levels(d$condition)[-1]
  found <- tail(coef(summary(fit)), length(others))
  data.frame(condition = others, estimate = found[, 1], se = found[, 2], df = Inf, p = found[, 4])
}

bradley_terry <- function(d, conditions, kind) {
  x <- sapply(conditions[-1], function(name) (d$condition == name) - (d$other == name))
  fit <- glm(d$value ~ x - 1, family = binomial, control = glm.control(epsilon = 1e-12))
  clustered(fit, d, conditions)
}

within_screens <- function(d, conditions, kind) {
  centred <- function(x) x - ave(x, do.call(paste, d[screen]))
  x <- sapply(conditions[-1], function(name) centred(as.numeric(d$condition == name)))
  clustered(lm(centred(d$value) ~ x - 1), d, conditions)
}

clustered <- function(fit, d, conditions) {
  clusters <- data.frame(factor(d$worker), factor(d$item))
  variance <- function(by) diag(sandwich::vcovCL(fit, cluster = by, type = "HC0"))
  # Where the two-way variance is not positive, the largest one-way variance stands in.
  pairing <- interaction(clusters, drop = TRUE)
  largest <- pmax(variance(clusters[1]), variance(clusters[2]), variance(pairing))
  two_way <- variance(clusters)
  se <- sqrt(ifelse(two_way > 1e-9 * largest, two_way, largest))
  df <- min(sapply(clusters, nlevels)) - 1
  p <- 2 * pt(-abs(coef(fit) / se), df)
  data.frame(condition = conditions[-1], estimate = coef(fit), se = se, df = df, p = p)
}

results <- do.call(rbind, Map(function(outcome, kind) {
  tryCatch({
    analyse <- if (outcome %in% together) within_screens else mixed_model
    if (kind == "preference") analyse <- bradley_terry
    d <- in_groups(answers_for(outcome, kind))
    present <- which(conditions %in% c(d$condition, if (kind == "preference") d$other))
    found <- do.call(rbind, lapply(if (all_pairs) head(present, -1) else 1, function(at) {
      tests <- cbind(against = conditions[at], analyse(d, c(conditions[at], conditions[-at]), kind))
      tests[match(tests$condition, conditions) > at, ]
    }))
    cbind(outcome = outcome, found, p_holm = p.adjust(found$p, "holm"))
  }, error = function(error) {
    message(outcome, " has no model: ", conditionMessage(error))
    NULL
  })
}, outcomes$name, outcomes$role))
print(results, row.names = FALSE, digits = 4)
write.csv(results, "replicated.csv", row.names = FALSE, fileEncoding = "UTF-8")
