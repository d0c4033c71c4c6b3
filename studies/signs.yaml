# Belgian traffic signs, all 62 classes. docs/parameters.md explains every key.
# Nothing here is mirrored: that would turn a left arrow into a right one.

dataset:
  name: signs
  path: data/raw
  crop: true
  size: 96
  folds: 5  # each pole stays in one fold

selection:
  metric: accuracy

features:
  hog:
    method: hog
    size: 48
    cell: 6
    signed: true
    colour: true
  centre_hog:  # the pictogram, without the frame that many classes share
    method: hog
    centre: 0.6
    size: 48
    cell: 6
    orientations: 12
    signed: true
  patches:
    method: patches
    size: 48
    atoms:
      - 256
    grids:
      - 6
    channels:
      - 128

encodings:
  fisher:
    method: fisher
    position: 0.5
    descriptor:
      method: dense_sift
      bin_sizes:
        - 8
        - 12
        - 16
        - 20
      step: 2
      blur: 0.2
      root: true
  centre_fisher:
    method: fisher
    centre: 0.66
    gaussians: 64
    descriptor:
      method: dense_sift
      bin_sizes:
        - 4
        - 6
        - 9
        - 12
      step: 2
      blur: 0.15
      root: true

vocabulary:
  sizes:
    - 50
    - 75
    - 100
  encoder:
    descriptor:
      method: keypoint_sift
    root: false
  models:
    knn:
      k:
        - 1
        - 5
      p:
        - 1
        - 2

combinations:
  hogs:
    features:
      - hog
      - centre_hog
  fishers:
    features:
      - fisher
      - centre_fisher
  hogs_patches:
    features:
      - hogs
      - patches
  everything:
    features:
      - hogs_patches
      - fishers

experiments:
  hog_kernel_ridge:
    features: hog
    method: kernel_ridge
    gamma: 0.1
    alpha: 0.001
  fisher_kernel_ridge:
    features: fisher
    method: kernel_ridge
    gamma: 0.1
    alpha: 0.001
  patches_kernel_ridge:
    features: patches
    method: kernel_ridge
    gamma: 0.1
    alpha: 0.001
  combined_kernel_ridge:
    features: everything
    method: kernel_ridge
    gamma: 0.1
    alpha: 0.001
    weights:
      - 1
      - 1
      - 1
      - 1
      - 1
  bow50_linear_svm:
    features: bow50
    method: svm
    kernel: linear
    C: 100
  bow50_rbf_svm:
    features: bow50
    method: svm
    kernel: rbf
    C: 10
  bow50_chi2_svm:
    features: bow50
    method: svm
    kernel: chi2
    C: 10
  bow50_intersection_svm:
    features: bow50
    method: svm
    kernel: intersection
    C: 10
  bow50_sigmoid_svm:
    features: bow50
    method: svm
    kernel: sigmoid
    C: 1
  bow75_linear_svm:
    features: bow75
    method: svm
    kernel: linear
    C: 100
  bow75_rbf_svm:
    features: bow75
    method: svm
    kernel: rbf
    C: 10
  bow75_chi2_svm:
    features: bow75
    method: svm
    kernel: chi2
    C: 10
  bow75_intersection_svm:
    features: bow75
    method: svm
    kernel: intersection
    C: 10
  bow75_sigmoid_svm:
    features: bow75
    method: svm
    kernel: sigmoid
    C: 1
  bow100_linear_svm:
    features: bow100
    method: svm
    kernel: linear
    C: 100
  bow100_rbf_svm:
    features: bow100
    method: svm
    kernel: rbf
    C: 10
  bow100_chi2_svm:
    features: bow100
    method: svm
    kernel: chi2
    C: 10
  bow100_intersection_svm:
    features: bow100
    method: svm
    kernel: intersection
    C: 10
  bow100_sigmoid_svm:
    features: bow100
    method: svm
    kernel: sigmoid
    C: 1
