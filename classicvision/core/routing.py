"""scikit-learn's metadata routing, which passes arguments such as weights through a search."""

from copy import deepcopy
from inspect import signature
from typing import Any, Self

ROUTED_METHODS = ("fit", "score")


class RequestsMetadata:
    """Any argument of `fit` or `score` after X and y is metadata that can be requested."""

    # `sklearn.base.clone` copies an attribute of this name.
    _metadata_request: Any

    def get_metadata_routing(self) -> Any:
        """Return a `sklearn.utils.metadata_routing.MetadataRequest` with the current requests."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):
            return deepcopy(self._metadata_request)
        routing = MetadataRequest(owner=type(self).__name__)
        for method in ROUTED_METHODS:
            for name in self._metadata_names(method):
                getattr(routing, method).add_request(param=name, alias=None)
        return routing

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Say which metadata a pipeline or search should pass to `fit`.

        Parameters
        ----------
        **requests : bool, str or None
            For each argument: True to pass it, False not to, None to refuse it, or the name
            under which the caller gives it.

        Returns
        -------
        self
        """
        return self._request("fit", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Say which metadata a pipeline or search should pass to `score`.

        Parameters
        ----------
        **requests : bool, str or None
            As in `set_fit_request`.

        Returns
        -------
        self
        """
        return self._request("score", requests)

    def _request(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("First call sklearn.set_config(enable_metadata_routing=True).")
        routing = self.get_metadata_routing()
        for name, alias in requests.items():
            if name not in self._metadata_names(method):
                raise TypeError(f"{type(self).__name__}.{method} takes no {name}.")
            getattr(routing, method).add_request(param=name, alias=alias)
        self._metadata_request = routing
        return self

    def _metadata_names(self, method: str) -> list[str]:
        return list(signature(getattr(self, method)).parameters)[2:]
