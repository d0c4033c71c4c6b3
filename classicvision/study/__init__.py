"""A study's folder: where its files are, and how stages read and write them."""
