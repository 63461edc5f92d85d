"""Optional dependencies."""

from importlib.util import find_spec

from treetrace.model.errors import TreetraceError


def require(extra: str, *modules: str) -> None:
    """Stop with the install line unless an extra's top-level modules are there."""
    for module in modules:
        try:
            found = find_spec(module) is not None
        except (ImportError, ValueError):
            found = False
        if not found:
            raise TreetraceError(
                f"This needs {module}, from the extra treetrace[{extra}]. In your clone of treetrace, run: "
                f'pip install ".[{extra}]"'
            )
