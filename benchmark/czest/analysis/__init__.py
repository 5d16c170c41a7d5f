"""Comparing runs, and their tables, figures and page."""
