"""A tree to generated Python; traces; ordered parallel streaming."""
