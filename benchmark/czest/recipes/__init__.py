"""Experiments as TOML files, among them the papers' own."""
