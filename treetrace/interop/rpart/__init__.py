"""R's rpart trees, read from .rds files without R."""
