"""GPT4Est's pretraining."""
