"""Small convolutional networks, as a reference for what deep learning would add."""

from math import isqrt
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge
from numpy.typing import ArrayLike

from classicvision.core.deep import (
    TRAINED,
    VGG16_HUB_NAME,
    device,
    imagenet_weights,
    torch,
    with_state,
)
from classicvision.core.errors import InputError
from classicvision.core.estimator import (
    Array,
    Count,
    Exponent,
    NonNegative,
    Positive,
    Seed,
    estimator,
)
from classicvision.core.operations import network_operations
from classicvision.core.parallel import chunks, progress
from classicvision.models.base import Classifier, ClassWeight
from classicvision.models.network.architectures import scratch, vgg16_top
from classicvision.models.network.augmentation import augmented
from classicvision.models.network.hold_out import hold_out

# For each architecture: its builder, its input's channels and least side, and where that is from.
ARCHITECTURES = {
    "scratch": (scratch, 3, 8, "pixels, in colour, with a size and no patch"),
    "vgg16": (vgg16_top, 512, 2, "vgg16"),
}
PREDICTION_BATCH = 128


@estimator
class NetworkClassifier(Classifier):
    """A convolutional network, trained with Adam at a rate that falls along a cosine.

    Rows of X are square maps with their channels last. `fit` holds out a tenth of its examples,
    and keeps the epoch with the lowest loss on them.

    Parameters
    ----------
    architecture : {"scratch", "vgg16"}, default="scratch"
        Three small blocks on colour `Pixels`, or VGG16's last block on `VGG16Features`.
    epochs : int, default=40
        The most passes over the training examples.
    patience : int, default=10
        Stop after this many epochs without a lower held-out loss.
    learning_rate : float, default=0.001
        Adam's rate in the first epoch.
    batch_size : int, default=32
        Examples per step, at least 2.
    shift : float, default=0.0
        Move and zoom training examples at random by up to this share of their size.
    rotation : float, default=0.0
        Turn them by up to this many degrees. Not for "vgg16".
    flip : bool, default=False
        Mirror half of them. Not for "vgg16".
    class_weight : "balanced" or dict, optional
        Each class's weight in the loss. "balanced" is inverse to the class's frequency.
    pretrained : str, default="timm/vgg16.tv_in1k"
        For "vgg16": a model's name on huggingface.co, or the path of a `.safetensors` file.
    random_state : int, default=0
        Seeds the hold-out, the first weights, the batches and the augmentation.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    state_ : dict of ndarray
        The weights of the best epoch.
    history_ : list of dict
        Each epoch's loss and accuracy, under "training" and, for the hold-out, "validation".

    Examples
    --------
    >>> from classicvision.models import NetworkClassifier
    >>> NetworkClassifier(epochs=20, flip=True)
    NetworkClassifier(epochs=20, flip=True)
    """

    uses_groups = True

    architecture: Literal["scratch", "vgg16"] = "scratch"
    epochs: Count = 40
    patience: Count = 10
    learning_rate: Positive = 0.001
    batch_size: Annotated[int, Ge(2)] = 32
    shift: Exponent = 0.0
    rotation: NonNegative = 0.0
    flip: bool = False
    class_weight: ClassWeight = None
    pretrained: str = VGG16_HUB_NAME
    random_state: Seed = 0

    def check_settings(self) -> None:
        super().check_settings()
        if self.architecture == "vgg16" and (self.flip or self.rotation):
            raise InputError("VGG16's cached features can be shifted, but not flipped or rotated.")

    def fit(self, X: ArrayLike, y: Any, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Flattened maps.
        y : array-like of shape (n_samples,)
            Their labels, of at least two classes.
        groups : array-like of shape (n_samples,), optional
            Examples of one group are either all trained on or all held out.

        Returns
        -------
        self
        """
        self._train(*self._training_set(X, y), groups)
        return self

    def operations(self) -> int:
        return network_operations(self.state_.values(), self.shape_[0] * self.shape_[1])

    def _validate(
        self, X: Array, labels: Array, groups: Array, masks: list[Array], refit: bool
    ) -> Array:
        """With one fold, the validated network is kept: training another would double the time."""
        return super()._validate(X, labels, groups, masks, refit and len(masks) > 1)

    def _scores(self, X: Array) -> Array:
        return self._predict(with_state(self._network(), self.state_), X, np.arange(len(X)))

    def _network(self) -> torch.nn.Sequential:
        build, channels, least_side, source = ARCHITECTURES[self.architecture]
        side = isqrt(self.n_features_in_ // channels)
        if side < least_side or side * side * channels != self.n_features_in_:
            raise InputError(f"The {self.architecture} network needs features of method {source}.")
        self.shape_ = (side, side, channels)
        return build(side, len(self.classes_))

    def _train(self, X: Array, labels: Array, groups: ArrayLike | None) -> None:
        training, held_out = hold_out(labels, groups, np.random.default_rng(self.random_state))
        with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
            torch.manual_seed(self.random_state)
            network = self._network()
            if self.architecture == "vgg16":
                with_state(network[0], imagenet_weights(TRAINED, self.pretrained))
            network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
            optimiser = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
            schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.epochs)
            self.history_: list[dict[str, dict[str, float]]] = []
            for epoch in range(self.epochs):
                trained = self._epoch(network, optimiser, X, labels, training)
                validated = _measures(self._predict(network, X, held_out), labels[held_out])
                schedule.step()
                self.history_.append({"training": trained, "validation": validated})
                best = np.argmin([record["validation"]["loss"] for record in self.history_])
                if best == epoch:
                    self.state_ = {
                        k: v.cpu().numpy().copy() for k, v in network.state_dict().items()
                    }
                elif epoch - best >= self.patience:
                    break

    def _epoch(
        self,
        network: torch.nn.Module,
        optimiser: torch.optim.Optimizer,
        X: Array,
        labels: Array,
        rows: Array,
    ) -> dict[str, float]:
        class_weights = self._class_weights(self.class_weight, labels[rows])
        criterion = torch.nn.CrossEntropyLoss(torch.tensor(class_weights).float().to(device()))
        order, scores = rows[torch.randperm(len(rows)).numpy()], []
        # Even batches, since batch normalisation fails on a last batch of one.
        batches = np.array_split(order, max(1, len(order) // self.batch_size))
        network.train()
        for batch in progress(batches, f"epoch {len(self.history_) + 1}"):
            _warm_up_statistics(network)
            output = network(augmented(self._maps(X[batch]), self.shift, self.rotation, self.flip))
            optimiser.zero_grad()
            criterion(output, torch.tensor(labels[batch], device=device())).backward()
            optimiser.step()
            scores.append(output.detach().cpu().numpy())
        return _measures(np.vstack(scores), labels[order])

    def _predict(self, network: torch.nn.Module, X: Array, rows: Array) -> Array:
        network.eval()
        with torch.inference_mode():
            batches = (self._maps(X[rows[part]]) for part in chunks(len(rows), PREDICTION_BATCH))
            return np.vstack([network(batch).cpu().numpy() for batch in batches])

    def _maps(self, rows: Array) -> torch.Tensor:
        maps = torch.tensor(rows, dtype=torch.float32, device=device())
        return maps.view(-1, *self.shape_).permute(0, 3, 1, 2)


def _warm_up_statistics(network: torch.nn.Module) -> None:
    """Average the first batches evenly, or early epochs are scored on stale statistics."""
    for layer in network.modules():
        if getattr(layer, "num_batches_tracked", None) is not None:
            layer.momentum = max(0.1, 1 / (1 + int(layer.num_batches_tracked)))  # type: ignore[arg-type,assignment]


def _measures(scores: Array, labels: Array) -> dict[str, float]:
    loss = torch.nn.functional.cross_entropy(torch.tensor(scores), torch.tensor(labels))
    accuracy = np.mean(scores.argmax(axis=1) == labels)
    return {"loss": round(float(loss), 5), "accuracy": round(float(accuracy), 5)}
