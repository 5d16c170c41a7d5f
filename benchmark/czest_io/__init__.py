"""Archives, decoding and release checks, which the dataset builders and czest share."""
