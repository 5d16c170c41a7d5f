"""Machine translation: one interface, with local models and web services behind it."""
