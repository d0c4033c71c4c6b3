"""Improved Fisher vectors (Perronnin, Sánchez and Mensink, 2010), as matrix products."""

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, NonNegative, estimator
from classicvision.core.parallel import chunks, parallel_map
from classicvision.encoders.base import Encoder
from classicvision.numerics.kmeans import kmeans
from classicvision.numerics.linalg import (
    column_means,
    principal_axes,
    signed_sqrt,
    softmax,
    unit_rows,
)

EM_ROUNDS = 20
# Descriptors are scaled to a mean variance of one, and no Gaussian gets narrower than this.
VARIANCE_FLOOR = 1e-3
TILE_DESCRIPTORS = 1024


@estimator
class FisherVectors(Encoder):
    """Gradients of a mixture of `gaussians` with respect to its means and diagonal variances.

    Descriptors are reduced to `components` by PCA, and gain x and y scaled by `position`.
    """

    precision = np.float16

    gaussians: Count = 128
    components: Count = 64
    position: NonNegative = 1.0

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.mean_ = column_means(descriptors)
        variances, axes = principal_axes(descriptors, self.mean_)
        if self.components > len(axes):
            raise InputError(
                f"Cannot find {self.components} components in {len(descriptors)} descriptors of "
                f"length {descriptors.shape[1]}. Lower components to {len(axes)} or less."
            )
        scale = float(np.sqrt(variances[: self.components].mean())) or 1.0
        self.axes_ = axes[: self.components] / scale
        terms = self._terms(descriptors, positions)
        points = np.ascontiguousarray(np.vsplit(terms[1:], 2)[0].T)
        self.means_ = kmeans(points, self.gaussians, rng)
        self.variances_ = np.ones_like(self.means_)
        self.priors_ = np.full(self.gaussians, 1 / self.gaussians, np.float32)
        for _ in range(EM_ROUNDS):
            parts = parallel_map(
                lambda some: self._moments(terms[:, some]), chunks(len(points), 8192)
            )
            self._maximise(np.sum(parts, axis=0))

    def _maximise(self, moments: Array) -> None:
        mass = moments[:, :1] + 1e-3
        self.means_, mean_squares = np.hsplit(moments[:, 1:] / mass, 2)
        self.variances_ = np.maximum(mean_squares - self.means_**2, 0) + VARIANCE_FLOOR
        self.priors_ = (mass / mass.sum()).ravel()

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        terms, vectors = self._terms(descriptors, positions), []
        for cells, cell in self._cells(positions):
            members = [terms] if cells == 1 else [terms[:, cell == index] for index in range(cells)]
            vectors += [self._gradients(self._moments(inside)) for inside in members]
        return unit_rows(unit_rows(signed_sqrt(np.stack(vectors))).ravel())

    def _terms(self, descriptors: Array, positions: Array) -> Array:
        """Columns [1, x, x²]: a Gaussian's log density and statistics are both linear in them."""
        width = self.components + (2 if self.position else 0)
        terms = np.empty((1 + 2 * width, len(descriptors)), np.float32)
        terms[0], x = 1, terms[1 : 1 + width]
        np.matmul(self.axes_, descriptors.T, out=x[: self.components])
        x[: self.components] -= (self.axes_ @ self.mean_)[:, None]
        if self.position:
            x[self.components :] = (positions.T - 0.5) * (self.position * 12**0.5)
        np.square(x, out=terms[1 + width :])
        return terms

    def _moments(self, terms: Array) -> Array:
        """Return shape (gaussians, terms): the terms summed with each Gaussian's posteriors."""
        precisions = 1 / self.variances_
        constant = (np.log(self.variances_) + self.means_**2 * precisions).sum(axis=1)
        log_density = np.column_stack(
            [np.log(self.priors_) - constant / 2, self.means_ * precisions, -precisions / 2]
        )
        moments = np.zeros_like(log_density)
        for some in chunks(terms.shape[1], TILE_DESCRIPTORS):
            moments += softmax(log_density @ terms[:, some], axis=0) @ terms[:, some].T
        return moments

    def _gradients(self, moments: Array) -> Array:
        mass, (sums, squares) = moments[:, :1], np.hsplit(moments[:, 1:], 2)
        first = (sums - mass * self.means_) / np.sqrt(self.variances_)
        second = (squares - 2 * self.means_ * sums + mass * self.means_**2) / self.variances_ - mass
        return (np.hstack([first, second / 2**0.5]) / np.sqrt(self.priors_)[:, None]).ravel()
