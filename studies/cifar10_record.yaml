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
      - 384
    mirror: true

encodings:
  fisher:
    method: fisher
    gaussians: 128
    components: 40
    position: 2
    mirror: true
    descriptor:
      method: dense_sift
      bin_sizes:
        - 2
        - 3
        - 4
      step: 1
      root: true

vocabulary:
  sizes: []

combinations:
  patches_fisher:
    features:
      - patches
      - fisher

experiments:
  record_kernel_ridge:
    features: patches_fisher
    method: kernel_ridge
    gamma: 1
    weights:
      - 1
      - 1
    gamma_factors:
      - 1
      - 0.3
    alpha: 0.01
    mirror: true
