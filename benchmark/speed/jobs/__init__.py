"""Each job's inputs, its contenders' commands, and what it means for their results to agree."""
