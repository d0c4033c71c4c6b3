"""Turns class scores into probabilities: softmax(scores × inverse temperature + offsets).

This is temperature scaling (Guo and others, 2017) with a correction for the classes' shares, which
a classifier that weighs its classes has lost. With two classes it is Platt scaling.
"""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.numerics.lbfgs import minimise
from classicvision.numerics.linalg import softmax

# Of the normal priors on the logarithm of the temperature and on each correction's strength.
PRIOR_DEVIATION = 3.0
TOLERANCE, STEPS = 1e-7, 100


def calibrate(
    scores: Array, labels: Array, counts: Array, class_weights: Array | None = None
) -> tuple[float, Array]:
    """Return the most probable inverse temperature and offsets.

    The offsets are a multiple of the logarithms of `counts` plus one of those of `class_weights`.
    So rare classes need no parameter each, and classes that are alike in both get no offset.

    Parameters
    ----------
    scores : ndarray of shape (images, classes)
        From fits that did not see these images.
    labels : ndarray of shape (images,)
    counts : ndarray of shape (classes,)
        Each class's real number of images, which need not be in proportion to `labels`.
    class_weights : ndarray of shape (classes,), optional
        Weights that the classifier was given by name.
    """
    images, classes = scores.shape
    scores = (scores - scores.max(axis=1, keepdims=True)).astype(np.float64)
    unit = -scores.mean() or 1.0
    tilts = np.log([counts, np.ones(classes) if class_weights is None else class_weights])
    tilts -= tilts.max(axis=1, keepdims=True)
    weights = counts[labels] / np.bincount(labels)[labels]
    weights /= weights.sum()
    # Platt's softened targets, so that making no error on a few images is not certainty.
    doubt = 1 / (images + 2)
    targets = (1 - doubt) * np.eye(classes)[labels] + doubt / classes
    penalty = 1 / (images * PRIOR_DEVIATION**2)

    def loss(point: Array) -> tuple[float, Array]:
        scaled = scores * np.exp(min(point[0], 20)) / unit
        logits = scaled + point[1:] @ tilts
        logits -= logits.max(axis=1, keepdims=True)
        surprise = np.log(np.exp(logits).sum(axis=1)) - np.sum(targets * logits, axis=1)
        errors = weights[:, None] * (softmax(logits) - targets)
        gradient = np.hstack([np.vdot(errors, scaled), tilts @ errors.sum(axis=0)])
        return weights @ surprise + penalty * (point @ point) / 2, gradient + penalty * point

    point, _ = minimise(loss, np.zeros(3), TOLERANCE, STEPS)
    # Rounded, so that the last bits of the scores, which vary by processor, change no file.
    offsets = point[1:].round(2) @ tilts
    return float(f"{np.exp(point[0]) / unit:.3g}"), offsets.astype(np.float32)
