# The CIFAR-10 study. Edit this file and run `dvc repro`: only what the edit touches runs again.
# docs/parameters.md explains every key.

dataset:
  name: cifar10
  path: data/raw
  size: 32  # images are stretched to this square, also in `classicvision predict`
  validation: 0.2  # of the 50,000 training images

selection:
  metric: accuracy  # chooses among candidates, and names the best experiment
  refit: true  # the final classifier also learns from the validation images

# Each entry here, and under encodings, reductions and combinations, is a feature set.
features:
  pixels:  # the 64 colour patches of 4×4 pixels, one after another
    method: pixels
    colour: true
    patch: 4
  hog:  # 3×3 blocks of 2×2 cells of 9 orientations: 324 values
    method: hog
    cell: 8
    colour: false
    library: opencv  # or skimage
  log_hog:  # the same, of the Laplacian-of-Gaussian edge map
    method: hog
    edge_sigma: 2
  patches:  # two layers of whitened patch dictionaries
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
    views:  # the average of an image's features and its mirror image's
      - mirrored
  covariances:  # which patterns occur together, in each quarter of the image
    method: patch_covariance
    views:
      - mirrored

encodings:
  fisher:  # SIFT of the image at twice its size, which keeps the finest gradients
    method: fisher
    gaussians: 64
    components: 32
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

# Bags of visual words: the feature sets bow<size>, and the experiments bow<size>_<method>.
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
      step: 3
  models:
    linear_svm:
      C: 1

reductions:
  hog_pca:
    features: hog
    method: pca
    variance: 0.8
  pixels_lda7:
    features: pixels
    method: lda
    components: 7
  pixels_lda9:
    features: pixels
    method: lda
    components: 9
  pixels_lda13:
    features: pixels
    method: lda
    components: 13
  log_hog_lda7:
    features: log_hog
    method: lda
    components: 7
  log_hog_lda9:
    features: log_hog
    method: lda
    components: 9
  log_hog_lda13:
    features: log_hog
    method: lda
    components: 13

combinations:
  second_order:
    features:
      - covariances
      - fisher
  everything:
    features:
      - patches
      - second_order

# A list of values is chosen among on validation.
experiments:
  majority:
    features: hog_pca
    method: majority
  hog_pca_svm:
    features: hog_pca
    method: svm
    kernel: rbf
    C: 3
  patches_kernel_ridge:
    features: patches
    method: kernel_ridge
    gamma: 0.8
  combined_kernel_ridge:  # a kernel for each of the three sets
    features: everything
    method: kernel_ridge
    gamma: 1
    gamma_factors:
      - 0.8
      - 0.25
      - 0.3
    weights:
      - 2
      - 3
      - 2
  compact:  # linear weights, and no stored examples
    features: second_order
    method: compact
    products: 0
  pixels_lda7_knn:
    features: pixels_lda7
    method: knn
    k:
      - 13
      - 17
      - 21
  pixels_lda7_svm:
    features: pixels_lda7
    method: svm
    kernel: rbf
    C: 1
  pixels_lda9_knn:
    features: pixels_lda9
    method: knn
    k:
      - 13
      - 17
      - 21
  pixels_lda9_svm:
    features: pixels_lda9
    method: svm
    kernel: rbf
    C: 1
  pixels_lda13_knn:
    features: pixels_lda13
    method: knn
    k:
      - 13
      - 17
      - 21
  pixels_lda13_svm:
    features: pixels_lda13
    method: svm
    kernel: rbf
    C: 1
  log_hog_lda7_knn:
    features: log_hog_lda7
    method: knn
    k:
      - 13
      - 17
      - 21
  log_hog_lda7_svm:
    features: log_hog_lda7
    method: svm
    kernel: rbf
    C: 1
  log_hog_lda9_knn:
    features: log_hog_lda9
    method: knn
    k:
      - 13
      - 17
      - 21
  log_hog_lda9_svm:
    features: log_hog_lda9
    method: svm
    kernel: rbf
    C: 1
  log_hog_lda13_knn:
    features: log_hog_lda13
    method: knn
    k:
      - 13
      - 17
      - 21
  log_hog_lda13_svm:
    features: log_hog_lda13
    method: svm
    kernel: rbf
    C: 1

# Figures for the leaderboard to quote. Those for LDA are validation accuracies.
published:
  hog_pca_svm: 0.62
  pixels_lda7_knn: 0.2059
  pixels_lda9_knn: 0.2243
  pixels_lda13_knn: 0.2268
  pixels_lda7_svm: 0.3098
  pixels_lda9_svm: 0.3456
  pixels_lda13_svm: 0.3483
  log_hog_lda7_knn: 0.2565
  log_hog_lda9_knn: 0.2834
  log_hog_lda13_knn: 0.2871
  log_hog_lda7_svm: 0.4045
  log_hog_lda9_svm: 0.4285

