"""Votes into labels: a model family a file."""
