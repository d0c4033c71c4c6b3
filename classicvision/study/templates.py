"""Fills in the text files that `init` writes."""

import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    """In a template, the filter `quoted` writes any value as YAML that means the same."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)
    return templates.get_template(template).render(**values)
