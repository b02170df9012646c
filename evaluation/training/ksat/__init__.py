"""KSAT runs: their job, commands, Figure 3, and their explanations as a condition."""
