"""Keeps decoded images and features, so that only new images cost time. It changes no result."""

from classicvision.store.entries import KEY, Store, places_among
from classicvision.store.recipes import recipe_of

__all__ = ["KEY", "Store", "places_among", "recipe_of"]
