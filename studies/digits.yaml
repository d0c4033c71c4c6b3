# The offline demo: scikit-learn's 1,797 handwritten digits. docs/parameters.md explains every key.

dataset:
  name: digits
  path: data/raw
  size: 16  # enlarged from 8 pixels, so that HOG cells and SIFT windows fit

selection:
  metric: accuracy

features:
  hog:
    method: hog
    cell: 4
  patches:
    method: patches
    atoms:
      - 64
    channels:
      - 32
    mirror: false  # a mirrored digit is not the same digit

vocabulary:
  sizes:
    - 20
    - 100
  encoder:
    descriptor:
      method: dense_sift
      bin_sizes:
        - 2
      step: 2
    samples: 20000
  models:
    linear_svm:
      C: 10

reductions:
  hog_pca:
    features: hog
    method: pca
    variance: 0.8
  hog_lda:
    features: hog
    method: lda

# A list of values is chosen among on validation.
experiments:
  hog_pca_svm:
    features: hog_pca
    method: svm
    C: 10
  hog_lda_knn:
    features: hog_lda
    method: knn
    k:
      - 3
      - 9
  patches_kernel_ridge:
    features: patches
    method: kernel_ridge
