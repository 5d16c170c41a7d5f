"""What models are evaluated and trained on: one folder for each task."""
