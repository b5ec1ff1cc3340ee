"""Splits, the evaluator, metrics and intervals."""
