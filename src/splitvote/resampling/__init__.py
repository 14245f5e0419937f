"""The one bootstrap, and the intervals and tests built on it."""
