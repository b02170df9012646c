# Prints the figures of test_boundaries.py. It takes most of a minute, so the test holds a copy.
library(rpact)
options(digits = 7)
show <- function(design) {
  sizes <- getDesignCharacteristics(design)
  print(design$criticalValues)
  print(design$futilityBounds)
  print(c(sizes$inflationFactor, sizes$averageSampleNumber1, sizes$averageSampleNumber0))
}
for (case in list(c(5, 0.05), c(3, 0.05 / 3), c(2, 0.05), c(8, 0.05))) {
  show(getDesignGroupSequential(
    kMax = case[1], alpha = case[2], beta = 0.2, sided = 2, typeOfDesign = "asKD", gammaA = 2,
    typeBetaSpending = "bsKD", gammaB = 2, bindingFutility = TRUE, betaAdjustment = FALSE
  ))
}
show(getDesignGroupSequential(
  informationRates = c(0.3, 0.55, 1), alpha = 0.05, beta = 0.2, sided = 2,
  typeOfDesign = "asKD", gammaA = 2
))
