"""Estimators, learned steps and the frozen model."""
