"""Patients, their outcomes and their measurements."""
