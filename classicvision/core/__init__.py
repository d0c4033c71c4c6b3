"""Plumbing that every stage uses."""
