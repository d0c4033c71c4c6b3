# Stanford Dogs: 120 breeds, cropped to their boxes. docs/parameters.md explains every key.

dataset:
  name: dogs
  path: data/raw
  crop: true
  max_side: 160
  folds: 5  # one split of four images a breed would choose by luck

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
    views:
      - mirrored
  covariances:
    method: patch_covariance
    size: 128
    patch_sizes:
      - 5
      - 3
    atoms:
      - 128
      - 512
    grids:
      - 40
      - 20
    channels:
      - 48
      - 128
    views:
      - mirrored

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
    temperature: 2
    position: 0.5
    saturate: true
    views:
      - mirrored
    descriptor:
      method: dense_sift
      scales:
        - 1.4
        - 1
        - 0.7
        - 0.5
        - 0.35
      step: 4
      root: true
  centre_fisher:  # mostly dog, and little background
    method: fisher
    centre: 0.7
    temperature: 2
    position: 0.5
    saturate: true
    views:
      - mirrored
    descriptor:
      method: dense_sift
      scales:
        - 1.4
        - 1
        - 0.7
        - 0.5
        - 0.35
      step: 3
      root: true
  colour_fisher:
    method: fisher
    components: 48
    temperature: 2
    position: 0.5
    saturate: true
    views:
      - mirrored
    descriptor:
      method: colour
      scales:
        - 1
        - 0.7
        - 0.5
        - 0.35
      step: 4
  patch_fisher:
    method: fisher
    components: 32
    position: 0.5
    saturate: true
    views:
      - mirrored
    descriptor:
      method: patch
      scales:
        - 1
        - 0.7
        - 0.5
        - 0.35
        - 0.25
      step: 3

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
      - centre_fisher
      - colour_fisher
      - patch_fisher
  everything:
    features:
      - fisher
      - patches
      - covariances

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
    alpha: 0.05
    weights:
      - 2
      - 1
      - 1
      - 1
    class_weight: balanced
  combined_kernel_ridge:
    features: everything
    method: kernel_ridge
    gamma: 0.2
    alpha: 0.05
    weights:
      - 6
      - 3
      - 3
      - 3
      - 2
      - 3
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
