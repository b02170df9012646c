"""Cross-validated comparisons of models, with a job for each fold."""
