"""From labelled samples to packed images and a fixed split."""
