# The most accurate classical CIFAR-10 classifier here. docs/parameters.md explains every key.

dataset:
  name: cifar10
  path: data/raw
  size: 32

selection:
  metric: accuracy

features:
  patches:
    method: patches
    patch_sizes:
      - 4
      - 2
    atoms:
      - 512
      - 4096
    grids:
      - 10
      - 4
    channels:
      - 128
      - 512
    normalise: true
    views:
      - mirrored
  covariances:
    method: patch_covariance
    atoms:
      - 512
    channels:
      - 128
    views:
      - mirrored

encodings:
  fisher:
    method: fisher
    components: 48
    position: 2
    temperature: 3
    views:
      - mirrored
    descriptor:
      method: dense_sift
      scales:
        - 2
      bin_sizes:
        - 3
        - 4
        - 6
        - 9
      step: 4
      root: true
  sift_covariances:
    method: covariance
    components: 48
    pyramid:
      - 2
    views:
      - mirrored
    descriptor:
      method: dense_sift
      scales:
        - 2
      bin_sizes:
        - 4
        - 6
        - 8
      step: 4
      root: true
  patch_fisher:
    method: fisher
    gaussians: 64
    components: 24
    position: 2
    temperature: 2
    views:
      - mirrored
    descriptor:
      method: patch
      scales:
        - 1
        - 0.5
      step: 1

vocabulary:
  sizes: []

combinations:
  everything:
    features:
      - patches
      - covariances
      - fisher
      - sift_covariances
      - patch_fisher

experiments:
  record_kernel_ridge:
    features: everything
    method: kernel_ridge
    gamma: 1
    weights:
      - 2
      - 3
      - 2
      - 1.2
      - 0.8
    gamma_factors:
      - 0.8
      - 0.25
      - 0.3
      - 0.3
      - 0.3
