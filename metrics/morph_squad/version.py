"""The scorer's version, part of every signature: raise it whenever a score can change."""

__version__ = "0.2.0"
