"""A tree on one feature as a step function, or on two as rectangles, over the records."""
