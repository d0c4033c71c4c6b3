"""Reads `params.yaml` with the YAML library and version that DVC uses."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from classicvision.core.errors import InputError
from classicvision.study.layout import PARAMS

Block = dict[str, Any]
FEATURE_SECTIONS = ("features", "encodings", "reductions", "combinations")


def read_params(path: Path = PARAMS) -> Block:
    return parse_params(path.read_bytes())


def parse_params(content: bytes) -> Block:
    try:
        return YAML(typ="safe").load(content)
    except YAMLError as error:
        raise InputError(f"{PARAMS} is not valid YAML: {error}") from None


def sweep_features(size: int) -> str:
    return f"bow{size}"


def sweep_encoder(vocabulary: Block, size: int) -> Block:
    return {"method": "bag_of_words", "words": size, **vocabulary["encoder"]}


def sweep_experiments(vocabulary: Block) -> dict[str, Block]:
    """The vocabulary sweep's experiments: every size with every classifier."""
    return {
        f"{sweep_features(size)}_{method}": {"features": sweep_features(size), "method": method}
        | settings
        for size in vocabulary["sizes"]
        for method, settings in vocabulary["models"].items()
    }


def all_experiments(params: Block) -> dict[str, Block]:
    return params["experiments"] | sweep_experiments(params["vocabulary"])


def feature_names(params: Block) -> list[str]:
    sweep = map(sweep_features, params["vocabulary"]["sizes"])
    return [*sweep, *(name for section in FEATURE_SECTIONS for name in params[section])]
