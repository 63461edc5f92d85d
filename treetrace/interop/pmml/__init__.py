"""PMML's TreeModel."""
