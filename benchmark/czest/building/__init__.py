"""Making datasets: translation, answer location and post-editing."""
