"""Why a cell has no value."""


class CellError(ValueError):
    """`reason` follows "which" and never quotes the cell, so that a summary can count by it."""

    def __init__(self, reason: str, cure: str = "") -> None:
        super().__init__(reason, cure)
        self.reason = reason
        self.cure = cure
