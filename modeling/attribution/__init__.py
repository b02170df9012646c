"""Explaining any Hugging Face text classifier, word by word."""
