# Fifteen scene categories: 100 training images a class. docs/parameters.md explains every key.

dataset:
  name: scenes
  path: data/raw
  max_side: 256
  folds: 5  # one split of 300 images would choose by luck

selection:
  metric: balanced_accuracy

features:
  hog:
    method: hog
    size: 128
    cell: 16
    mirror: true
  patches:
    method: patches
    size: 128
    patch_sizes:
      - 5
      - 3
    atoms:
      - 128
      - 512
    grids:
      - 30
      - 2
    channels:
      - 48
      - 512
    mirror: true

encodings:
  pyramid:
    method: bag_of_words
    words: 400
    pyramid:
      - 1
      - 2
      - 4
    root: false
    descriptor:
      method: dense_sift
      bin_sizes:
        - 4
      step: 4
      root: true
  fisher:
    method: fisher
    mirror: true
    descriptor:
      method: dense_sift
      bin_sizes:
        - 3
        - 4
        - 6
        - 8
      step: 4
      root: true

vocabulary:
  sizes:
    - 10
    - 20
    - 50
    - 100
    - 200
    - 400
    - 1000
  encoder:
    descriptor:
      method: dense_sift
      bin_sizes:
        - 4
      step: 4
      root: true
  models:
    linear_svm:
      C:
        - 1
        - 10
        - 100

combinations:
  fisher_patches:
    features:
      - fisher
      - patches
  fisher_patches_hog:
    features:
      - fisher_patches
      - hog

experiments:
  pyramid_intersection_svm:
    features: pyramid
    method: svm
    kernel: intersection
    C:
      - 1
      - 10
  fisher_kernel_ridge:
    features: fisher
    method: kernel_ridge
    mirror: true
  patches_kernel_ridge:
    features: patches
    method: kernel_ridge
    mirror: true
  combined_kernel_ridge:
    features: fisher_patches_hog
    method: kernel_ridge
    mirror: true
    weights:
      - 6
      - 3
      - 1

published:
  bow10_linear_svm: 0.4673
  bow20_linear_svm: 0.5373
  bow50_linear_svm: 0.6113
  bow100_linear_svm: 0.6407
  bow200_linear_svm: 0.6707
  bow400_linear_svm: 0.6747
  bow1000_linear_svm: 0.6967
