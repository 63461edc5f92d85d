"""One module a command. Each defines `command`, whose docstring is its help.

One may define `may_replace`: given the arguments, the name of an input that the output can stand in for.
"""
