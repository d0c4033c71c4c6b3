"""Temperature scaling (Guo and others, 2017): probabilities are softmax(scores / temperature)."""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.numerics.linalg import softmax

BISECTIONS = 30


def fit_inverse_temperature(scores: Array, labels: Array) -> float:
    """Maximise the likelihood, with Platt's softened targets so that no error is not certainty."""
    scores = (scores - scores.max(axis=1, keepdims=True)).astype(np.float64)
    doubt = 1 / (len(labels) + 2)
    target = (1 - doubt) * scores[np.arange(len(labels)), labels].mean() + doubt * scores.mean()
    unit = -scores.mean() or 1.0
    low, high = -8.0, 8.0
    # The likelihood peaks where the expected score, which rises as it cools, meets the target.
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        expected = np.sum(softmax(scores * np.exp(middle) / unit) * scores) / len(labels)
        low, high = (middle, high) if expected < target else (low, middle)
    # Rounded, so that the last bits of the scores, which vary with threading, change no file.
    return float(f"{np.exp(low) / unit:.3g}")


def log_loss(scores: Array, labels: Array, inverse_temperature: float) -> float:
    return -float(
        np.log(softmax(scores * inverse_temperature)[np.arange(len(labels)), labels]).mean()
    )
