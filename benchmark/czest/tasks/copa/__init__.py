"""COPA: prompts, zero-shot and encoder scoring, and fine-tuning."""
