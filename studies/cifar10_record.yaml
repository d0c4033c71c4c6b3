# The most accurate classical CIFAR-10 classifier here. docs/parameters.md explains every key.

dataset:
  name: cifar10
  path: data/raw
  size: 32

selection:
  metric: accuracy

features:
  coarse_patches:
    method: patches
    patch_sizes:
      - 5
      - 2
    atoms:
      - 256
      - 2048
    grids:
      - 9
      - 4
    channels:
      - 96
      - 256
    mirror: true
  fine_patches:
    method: patches
    patch_sizes:
      - 5
      - 3
    atoms:
      - 256
      - 1024
    grids:
      - 14
      - 4
    channels:
      - 48
      - 256
    mirror: true

encodings:
  fisher:
    method: fisher
    gaussians: 64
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
  encoder:
    descriptor:
      method: dense_sift
  models: {}

reductions: {}

combinations:
  patches:
    features:
      - coarse_patches
      - fine_patches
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
      - 2
    gamma_factors:
      - 1
      - 1
      - 0.3
    alpha: 0.01
    mirror: true
    memory_gb: 5.5

curves: {}

published: {}
