"""Checking an installation, and saying how to fix it."""
