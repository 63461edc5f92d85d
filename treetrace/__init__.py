"""Trace records through a proved decision tree."""

__version__ = "0.1.0"
