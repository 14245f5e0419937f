"""Simulated crowds with known truth."""
