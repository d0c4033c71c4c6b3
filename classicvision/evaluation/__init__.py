"""Scoring on test, ranking, and telling a gain from noise."""
