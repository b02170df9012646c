"""Repeated cross-validation, and the paper's tables. Only `runs` and `local` need torch."""
