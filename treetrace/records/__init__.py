"""CSV in: the header, blocks of rows, and cells to values."""
