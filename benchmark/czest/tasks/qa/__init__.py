"""Reading comprehension: windows, decoding, evaluation and training."""
