"""The spec format: condition syntax, and YAML and JSON in and out, with positions."""
