"""Exports, cards and pushes to the Hugging Face Hub."""
