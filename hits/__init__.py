"""Recruiters, and simulated raters. Nothing here imports Django."""
