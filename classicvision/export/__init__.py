"""A trained model as one object, and as one file."""
