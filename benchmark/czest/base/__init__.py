"""Paths, atomic writes, hashes, notes and progress."""
