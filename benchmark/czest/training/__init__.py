"""The schedule, the one training loop, and resuming."""
