"""One module a command. Each defines `command`, whose docstring is its help."""
