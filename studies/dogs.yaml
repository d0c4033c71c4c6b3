# Stanford Dogs: 120 breeds, cropped to their boxes. docs/parameters.md explains every key.

dataset:
  name: dogs
  path: data/raw
  crop: true
  max_side: 160

selection:
  metric: balanced_accuracy

features:
  patches:
    method: patches
    size: 96
    patch_sizes:
      - 5
      - 3
    atoms:
      - 256
      - 1024
    grids:
      - 22
      - 2
    channels:
      - 64
      - 1024
    mirror: true

encodings:
  pyramid:  # 256 words in 1 + 4 + 16 cells: 5,376 values
    method: bag_of_words
    words: 256
    pyramid:
      - 1
      - 2
      - 4
    root: false
    descriptor:
      method: dense_sift
      bin_sizes:
        - 4
        - 6
      step: 3
      root: true
  sift_fisher:
    method: fisher
    mirror: true
    descriptor:
      method: dense_sift
      bin_sizes:
        - 3
        - 4
        - 6
        - 8
      step: 3
      blur: 0.1
      root: true
  colour_fisher:
    method: fisher
    components: 48
    mirror: true
    descriptor:
      method: colour
      bin_sizes:
        - 4
        - 8
      step: 4

vocabulary:
  sizes: []

reductions:
  pyramid_kernelised:
    features: pyramid
    method: kernel_rows
    kernel: intersection

combinations:
  fisher:
    features:
      - sift_fisher
      - colour_fisher
  fisher_patches:
    features:
      - fisher
      - patches

experiments:
  pyramid_knn:
    features: pyramid
    method: knn
    k: 1
    p: 1
  pyramid_svm:
    features: pyramid
    method: svm
    kernel: intersection
    C: 10
    class_weight: balanced
  pyramid_forest:
    features: pyramid
    method: forest
    trees: 100
  pyramid_best_split_forest:
    features: pyramid
    method: forest
    trees: 10
    splits: 4
  kernelised_forest:
    features: pyramid_kernelised
    method: forest
    trees: 10
  fisher_kernel_ridge:
    features: fisher
    method: kernel_ridge
    gamma: 0.2
    mirror: true
    weights:
      - 3
      - 2
    class_weight: balanced
  combined_kernel_ridge:
    features: fisher_patches
    method: kernel_ridge
    gamma: 0.2
    mirror: true
    weights:
      - 3
      - 2
      - 1
    class_weight: balanced

curves:
  forest_trees:
    features: pyramid
    method: forest
    trees:
      - 1
      - 2
      - 3
      - 4
      - 5
      - 6
      - 7
      - 8
      - 9
      - 10
      - 30
      - 100
  forest_examples:
    features: pyramid
    method: forest
    trees: 30
    per_class:
      - 10
      - 20
      - 30
      - 50
      - 100
