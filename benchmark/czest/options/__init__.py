"""How options are declared, and those that several commands share."""
