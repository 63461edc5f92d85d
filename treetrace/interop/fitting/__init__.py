"""Fitting a tree to records: columns, then a training set, then growing and pruning, then a spec."""
