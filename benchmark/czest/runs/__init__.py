"""The record of a run, its identity and its folder."""
