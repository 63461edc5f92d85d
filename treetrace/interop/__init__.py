"""Foreign formats, each to or from the model."""
