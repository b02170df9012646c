"""Language-model judges, tested against people. Their answers are never counted as people's."""

from analysis.judges.assessment import DEFAULT_EPSILON, Judge, Judging, assess

__all__ = ["DEFAULT_EPSILON", "Judge", "Judging", "assess"]
