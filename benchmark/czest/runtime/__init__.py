"""Devices, models, batching and the training loop."""
