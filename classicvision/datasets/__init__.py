"""One module a data set: where it is published, and how its files become labelled samples."""
