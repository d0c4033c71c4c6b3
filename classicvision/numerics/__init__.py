"""Products, kernels, solvers and k-means, which several methods share."""
