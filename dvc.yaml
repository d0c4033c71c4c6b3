# The one pipeline. Every study runs it, with its own params.yaml.
#
#   check → download → prepare ┬→ extract, aggregate ──┬→ (reduce, combine) → train → evaluate → report
#                              └→ vocabulary → encode ─┘
#
# A stage lists the code that it uses, so that editing a method re-runs only that method's stages.

stages:
  check:
    cmd: python -m classicvision.stages.check
    params:
      - params.yaml:
    deps:
      - stages/check.py
      - classicvision/study/checking.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/checked

  download:
    cmd: python -m classicvision.stages.download
    deps:
      - data/checked
      - stages/download.py
      - classicvision/datasets/${dataset.name}
      - classicvision/datasets/base.py
      - classicvision/datasets/download.py
      - classicvision/images/decoding.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/raw

  prepare:
    cmd: python -m classicvision.stages.prepare
    params:
      - dataset
    deps:
      - data/checked
      - ${dataset.path}
      - stages/prepare.py
      - classicvision/datasets/${dataset.name}
      - classicvision/datasets/base.py
      - classicvision/images/decoding.py
      - classicvision/images/arrays.py
      - classicvision/images/resize.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/images
      - data/split.npz
      - data/steps/images.npz

  extract:
    foreach: ${features}
    do:
      cmd: python -m classicvision.stages.extract features ${key}
      params:
        - features.${key}
      deps:
        - data/images
        - data/split.npz
        - data/steps/images.npz
        - stages/extract.py
        - classicvision/features/${item.method}.py
        - classicvision/core/deep.py
        - classicvision/features/base.py
        - classicvision/images/arrays.py
        - classicvision/study
        - classicvision/core
      outs:
        - data/features/${key}
        - data/steps/${key}.npz

  aggregate:
    foreach: ${encodings}
    do:
      cmd: python -m classicvision.stages.extract encodings ${key}
      params:
        - encodings.${key}
      deps:
        - data/images
        - data/split.npz
        - data/steps/images.npz
        - stages/extract.py
        - classicvision/encoders/${item.method}.py
        - classicvision/encoders/base.py
        - classicvision/numerics/kmeans.py
        - classicvision/descriptors/${item.descriptor.method}.py
        - classicvision/descriptors/base.py
        - classicvision/features/base.py
        - classicvision/images/arrays.py
        - classicvision/study
        - classicvision/core
      outs:
        - data/features/${key}
        - data/steps/${key}.npz

  vocabulary:
    cmd: python -m classicvision.stages.vocabulary
    params:
      - vocabulary.sizes
      - vocabulary.encoder
    deps:
      - data/images
      - data/split.npz
      - data/steps/images.npz
      - stages/vocabulary.py
      - classicvision/encoders/sweep.py
      - classicvision/numerics/quantiser.py
      - classicvision/encoders/bag_of_words.py
      - classicvision/encoders/base.py
      - classicvision/numerics/kmeans.py
      - classicvision/descriptors/${vocabulary.encoder.descriptor.method}.py
      - classicvision/descriptors/base.py
      - classicvision/features/base.py
      - classicvision/images/arrays.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/vocabulary

  encode:
    foreach: ${vocabulary.sizes}
    do:
      cmd: python -m classicvision.stages.encode ${item}
      deps:
        - data/vocabulary
        - stages/encode.py
        - classicvision/study
        - classicvision/core
      outs:
        - data/features/bow${item}
        - data/steps/bow${item}.npz

  reduce:
    foreach: ${reductions}
    do:
      cmd: python -m classicvision.stages.reduce ${key}
      params:
        - reductions.${key}
      deps:
        - data/features/${item.features}
        - data/split.npz
        - stages/reduce.py
        - classicvision/reduction/${item.method}.py
        - classicvision/numerics
        - classicvision/study
        - classicvision/core
      outs:
        - data/features/${key}
        - data/steps/${key}.npz

  combine:
    foreach: ${combinations}
    do:
      cmd: python -m classicvision.stages.combine ${key}
      params:
        - combinations.${key}
      deps:
        - data/features/${item.features[0]}
        - data/features/${item.features[1]}
        - data/split.npz
        - stages/combine.py
        - classicvision/reduction/concatenation.py
        - classicvision/study
        - classicvision/core
      outs:
        - data/features/${key}
        - data/steps/${key}.npz

  train:
    foreach: ${experiments}
    do:
      cmd: python -m classicvision.stages.train ${key}
      params:
        - experiments.${key}
        - selection
      deps:
        - data/features/${item.features}
        - data/split.npz
        - stages/train.py
        - classicvision/models/${item.method}
        - classicvision/models/base.py
        - classicvision/core/deep.py
        - classicvision/numerics
        - classicvision/training/metrics.py
        - classicvision/training
        - classicvision/study
        - classicvision/core
      outs:
        - data/models/${key}.npz

  evaluate:
    foreach: ${experiments}
    do:
      cmd: python -m classicvision.stages.evaluate ${key}
      deps:
        - data/models/${key}.npz
        - data/features/${item.features}
        - data/split.npz
        - stages/evaluate.py
        - classicvision/models/${item.method}
        - classicvision/models/base.py
        - classicvision/core/deep.py
        - classicvision/numerics
        - classicvision/training/metrics.py
        - classicvision/study
        - classicvision/core
      outs:
        - data/predictions/${key}.csv
        - data/details/${key}.json
      metrics:
        - metrics/${key}.json:
            cache: false
      plots:
        - data/confusion/${key}.json:
            template: plots/confusion.json
            title: ${key}
            x: predicted
            y: actual

  train_bow:
    matrix:
      size: ${vocabulary.sizes}
      method: ${vocabulary.models}
    cmd: python -m classicvision.stages.train bow${item.size}_${item.method}
    params:
      - vocabulary.models.${item.method}
      - selection
    deps:
      - data/features/bow${item.size}
      - data/split.npz
      - stages/train.py
      - classicvision/models/${item.method}
      - classicvision/models/base.py
      - classicvision/core/deep.py
      - classicvision/numerics
      - classicvision/training/metrics.py
      - classicvision/training
      - classicvision/study
      - classicvision/core
    outs:
      - data/models/bow${item.size}_${item.method}.npz

  evaluate_bow:
    matrix:
      size: ${vocabulary.sizes}
      method: ${vocabulary.models}
    cmd: python -m classicvision.stages.evaluate bow${item.size}_${item.method}
    deps:
      - data/models/bow${item.size}_${item.method}.npz
      - data/features/bow${item.size}
      - data/split.npz
      - stages/evaluate.py
      - classicvision/models/${item.method}
      - classicvision/models/base.py
      - classicvision/core/deep.py
      - classicvision/numerics
      - classicvision/training/metrics.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/predictions/bow${item.size}_${item.method}.csv
      - data/details/bow${item.size}_${item.method}.json
    metrics:
      - metrics/bow${item.size}_${item.method}.json:
          cache: false
    plots:
      - data/confusion/bow${item.size}_${item.method}.json:
          template: plots/confusion.json
          title: bow${item.size}_${item.method}
          x: predicted
          y: actual

  curve:
    foreach: ${curves}
    do:
      cmd: python -m classicvision.stages.curve ${key}
      params:
        - curves.${key}
        - selection
      deps:
        - data/features/${item.features}
        - data/split.npz
        - stages/curve.py
        - classicvision/models/${item.method}
        - classicvision/models/base.py
        - classicvision/core/deep.py
        - classicvision/numerics
        - classicvision/training/metrics.py
        - classicvision/training
        - classicvision/study
        - classicvision/core
      outs:
        - data/details/curves/${key}.json

  illustrate:
    cmd: python -m classicvision.stages.illustrate
    params:
      - features
      - encodings
      - reductions
      - vocabulary.sizes
    deps:
      - data/steps
      - data/images
      - data/split.npz
      - stages/illustrate.py
      - classicvision/report/illustrations.py
      - classicvision/report/graphics.py
      - classicvision/features
      - classicvision/descriptors
      - classicvision/encoders
      - classicvision/reduction
      - classicvision/core/deep.py
      - classicvision/numerics
      - classicvision/images/arrays.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/pictures.json

  report:
    cmd: python -m classicvision.stages.report
    params:
      - dataset.name
      - selection
      - vocabulary
      - experiments
      - curves
      - published
    deps:
      - metrics
      - data/predictions
      - data/details
      - data/pictures.json
      - data/images
      - data/split.npz
      - stages/report.py
      - classicvision/report
      - classicvision/training/metrics.py
      - classicvision/study/ranking.py
      - classicvision/training/intervals.py
      - classicvision/study
      - classicvision/core
    outs:
      - data/report.html
      - reports/leaderboard.md:
          cache: false
    plots:
      - reports/vocabulary.json:
          cache: false
          template: plots/vocabulary.json
          title: Accuracy against vocabulary size
          x: words
          y: accuracy
      - reports/training.json:
          cache: false
          template: plots/training.json
          title: Training of the networks
          x: epoch
          y: value
