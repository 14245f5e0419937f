"""Scores with intervals, verdicts and judge tests."""
