"""Figures, tables and pages. This floor draws results and computes none."""
