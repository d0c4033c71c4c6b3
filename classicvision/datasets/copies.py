"""Finds resized, recompressed, re-exposed, mirrored and quarter-turned copies of a picture.

Two pictures are copies if their signatures are close, and much closer than either is to the other
pictures near it. A fixed threshold would chain together parts that only look alike. The search
compares pictures within the leaves of random projection trees, in near-linear time.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_stream
from classicvision.datasets.components import components

SIDE = 24
FREQUENCIES = 12
# The trees look only at the lowest frequencies, which copying disturbs least.
COARSE = 6
TREES, LEAF = 16, 400
# A thumbnail whose standard deviation is under this many grey levels is blank.
LEAST_CONTRAST = 0.25

# Distances are one minus the cosine. Copies are nearer than FARTHEST, and nearer than a share of
# the distance to their FEW-th neighbour or, if they are many, to their MANY-th.
FARTHEST = 0.15
FEW, FEW_SHARE = 8, 0.27
MANY, MANY_SHARE = 32, 0.03
ROUNDING = 1e-4
# A small set is taken to show at least this many different pictures.
LEAST_PICTURES = 6


def thumbnail(image: Array) -> bytes:
    """All that `find_copies` needs of a grey or RGB uint8 image."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).tobytes()


def find_copies(thumbnails: Sequence[bytes]) -> list[int]:
    """For each thumbnail, the index of the first one that shows the same picture."""
    count = len(thumbnails)
    signatures = np.empty((count, FREQUENCIES, FREQUENCIES), np.float32)
    for rows in chunks(count, 1024):
        signatures[rows] = _signatures(thumbnails[rows])
    shown = np.flatnonzero(signatures.any(axis=(1, 2)))
    if len(shown) < 3:
        return list(range(count))
    many = int(np.clip(len(shown) // LEAST_PICTURES, 2, MANY))

    # A tree misses some neighbours, so it can only overestimate how far a picture's copies may be.
    reach = np.full(count, FARTHEST, np.float32)
    search = partial(_search_tree, signatures, shown, many)
    pairs, distances = np.empty((0, 2), int), np.empty(0, np.float32)
    for tree_reach, tree_pairs, tree_distances in parallel_stream(search, range(TREES), "copies"):
        reach = np.minimum(reach, tree_reach)
        pairs = np.concatenate([pairs, tree_pairs])
        distances = np.concatenate([distances, tree_distances])
        near = np.flatnonzero(distances < reach[pairs].min(axis=1))
        near = near[np.argsort(distances[near], kind="stable")]
        _, firsts = np.unique(pairs[near] @ [count, 1], return_index=True)
        kept = near[np.sort(firsts)]
        pairs, distances = pairs[kept], distances[kept]
    # The nearest pairs join first, so a long chain, such as a video, is cut at its widest gaps.
    return components(count, pairs.tolist(), largest=many)


def _signatures(thumbnails: Sequence[bytes]) -> Array:
    """Each thumbnail's cosine transform, flattened in spectrum and of length 1; 0 if blank."""
    images = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, SIDE, SIDE)
    images = images.astype(np.float32)
    blank = images.std(axis=(1, 2)) < LEAST_CONTRAST
    angles = np.pi * (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    frequencies = np.arange(FREQUENCIES, dtype=np.float32)
    # The window fades out the border, where crops of one picture differ most.
    window = np.sin(angles)
    basis = np.cos(np.outer(frequencies, angles)) * window
    weights = np.outer(window, window) / window.sum() ** 2
    images -= np.sum(images * weights, axis=(1, 2), keepdims=True)
    spectra = basis @ images @ basis.T * np.hypot(frequencies[:, None], frequencies)
    # Look-alikes share their few strongest frequencies. Only copies share the weak ones too.
    signatures = np.sign(spectra) * np.sqrt(np.abs(spectra))
    lengths = np.linalg.norm(signatures, axis=(1, 2), keepdims=True)
    signatures[blank] = 0
    return signatures / np.maximum(lengths, ROUNDING)


def _search_tree(
    signatures: Array, rows: Array, many: int, seed: int
) -> tuple[Array, Array, Array]:
    """One tree's bound on each picture's reach, the pairs within it, and their distances."""
    rng = np.random.default_rng(seed)
    upright = _Orientation(rng.standard_normal((COARSE, COARSE), np.float32))
    directions = rng.standard_normal((COARSE**2, len(rows).bit_length()), np.float32)
    projections = np.empty((len(signatures), directions.shape[1]), np.float32)
    for part in chunks(len(signatures), 4096):
        projections[part] = upright(signatures[part, :COARSE, :COARSE]) @ directions

    reach = np.full(len(signatures), FARTHEST, np.float32)
    pairs, pair_distances = [], []
    for leaf in _leaves(rows, projections):
        vectors = upright(signatures[leaf])
        distances = 1 + ROUNDING - vectors @ vectors.T
        # Column 0 is the picture itself.
        nearest = np.sort(distances, axis=1)
        limits = np.maximum(FEW_SHARE * nearest[:, min(FEW, many)], MANY_SHARE * nearest[:, many])
        reach[leaf] = limits
        one, other = np.divmod(np.flatnonzero(distances < limits[:, None]), len(leaf))
        once = leaf[one] < leaf[other]
        one, other = one[once], other[once]
        pairs.append(np.column_stack([leaf[one], leaf[other]]))
        pair_distances.append(distances[one, other])
    return reach, np.concatenate(pairs), np.concatenate(pair_distances)


def _leaves(rows: Array, projections: Array) -> Iterator[Array]:
    """Halve the rows at the median of each projection in turn, until they fit in a leaf."""
    if len(rows) <= LEAF:
        yield rows
        return
    ordered = rows[np.argsort(projections[rows, 0])]
    for half in np.array_split(ordered, 2):
        yield from _leaves(half, projections[:, 1:])


class _Orientation:
    """Mirrors and turns each signature to best match a template, as it does the signature's copies.

    Mirroring a picture negates the odd frequencies along that axis, and transposing it transposes
    the signature.
    """

    def __init__(self, template: Array) -> None:
        odd = np.resize(np.array([1, -1], np.float32), FREQUENCIES)
        axes = [np.abs(odd), odd]
        self.signs = np.array([np.outer(down, across) for down in axes for across in axes])
        mirrored = template * self.signs[:, :COARSE, :COARSE]
        self.templates = np.concatenate([mirrored, mirrored.transpose(0, 2, 1)]).reshape(8, -1)

    def __call__(self, signatures: Array) -> Array:
        count, side, _ = signatures.shape
        coarse = signatures[:, :COARSE, :COARSE].reshape(count, -1)
        transposed, mirror = np.divmod(np.argmax(coarse @ self.templates.T, axis=1), 4)
        turned = np.where(transposed[:, None, None], signatures.transpose(0, 2, 1), signatures)
        return (turned * self.signs[mirror, :side, :side]).reshape(count, -1)
