"""Fits an experiment: chooses its settings on validation, and calibrates its scores."""
