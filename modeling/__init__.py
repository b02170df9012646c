"""Concept tagging, attention models, their explanations, and the sample of items for a study.

Importing the package loads neither torch nor numba: the web process imports its light modules.
"""
