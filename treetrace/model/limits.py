"""The stated limits. Input past one is refused by name."""

MAX_DEPTH = 500
MAX_NODES = 1_000_000
MAX_SPEC_BYTES = 256 * 2**20
MAX_RECORD_SIZE = 16 * 2**20
MAX_REGIONS = 10_000
# Conditions are parsed, negated and printed recursively, so their nesting must fit Python's stack.
MAX_PARENTHESES = 100
