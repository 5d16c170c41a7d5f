"""Datasets, the metric, models and results, sent to the Hugging Face Hub."""
