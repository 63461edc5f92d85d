"""scikit-learn's trees, live or saved by skops. Importing this needs the `sklearn` extra."""

from treetrace.interop.sklearn.model import from_sklearn

__all__ = ["from_sklearn"]
