"""Votes, soft labels, predictions and the small parts that every other package shares."""
