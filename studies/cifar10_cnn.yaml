# The small reference network on CIFAR-10. docs/parameters.md explains every key.

dataset:
  name: cifar10
  path: data/raw
  size: 32

selection:
  metric: accuracy

features:
  pixels:
    method: pixels

vocabulary:
  sizes: []

experiments:
  cnn_scratch:
    features: pixels
    method: network
    architecture: scratch
    epochs: 20
    batch_size: 128
    learning_rate: 0.003
    shift: 0.08
    flip: true
