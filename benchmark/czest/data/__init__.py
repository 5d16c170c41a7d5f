"""Dataset names and users' files, turned into rows."""
