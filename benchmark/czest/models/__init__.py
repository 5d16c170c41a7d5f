"""Checkpoints, and the back ends through which tasks use models."""
