"""Lists, labels, groups, splits and packs images. Each data set has a folder."""
