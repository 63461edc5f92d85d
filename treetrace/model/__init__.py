"""Frozen features, conditions, nodes, trees and problems, and the algebra of value sets. No I/O."""
