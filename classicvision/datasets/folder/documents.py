"""Turns the JSON and XML files of labelling tools into tables, with a record for each image."""

import json
from collections import Counter, defaultdict
from typing import Any
from xml.etree import ElementTree

from classicvision.core.errors import InputError
from classicvision.datasets.folder.split_names import part_named, words
from classicvision.images.listing import SUFFIXES, suffix_of

Record = dict[str, str]
# Where CVAT, Edge Impulse and FiftyOne put the label of a whole image.
NESTED_LABELS = ("tag.label", "label.label", "label.name", "ground_truth.label")
MOST_COLUMNS = 2000
# An object with more keys than this has one for each image, not one for each section.
MOST_SECTIONS = 20


def parse_document(text: str) -> Any:
    """The lists and dictionaries in XML, JSON or JSON Lines."""
    text = text.strip()
    if text.startswith("<"):
        # Entities can only be declared here, so none is ever expanded or fetched.
        if "<!DOCTYPE" in text:
            raise InputError("XML with a DOCTYPE is not read. Remove that declaration")
        try:
            return _element(ElementTree.fromstring(text))
        except ElementTree.ParseError as error:
            raise InputError(f"it is not valid XML ({error})") from None
    first, end = json.JSONDecoder().raw_decode(text)
    rest = [json.loads(line) for line in text[end:].split("\n") if line.strip()]
    return [first, *rest] if rest else first


def record_sheets(document: Any, name: str) -> dict[str, list[list[str]]]:
    """The headings and rows of each collection in a document, by its key if there are several."""
    sheets = {}
    collections = _collections(document, name)
    for key, items in collections.items():
        records = [flatten(item) for item in items]
        counts = Counter(heading for record in records for heading in record)
        headings = [heading for heading, _ in counts.most_common(MOST_COLUMNS)]
        answers = [heading for heading in headings if heading.startswith("answer.")]
        known = [*(answers if len(answers) == 1 else []), *NESTED_LABELS]
        nested = next((h for h in known if h in counts and "label" not in counts), None)
        rows = [[record.get(heading, "") for heading in headings] for record in records]
        header = ["label" if heading == nested else heading for heading in headings]
        sheets[key if len(collections) > 1 or part_named(key) else ""] = [header, *rows]
    return sheets


def flatten(item: Any) -> Record:
    """Nested keys are joined with dots, and the different values in a list with bars."""
    values: dict[str, dict[str, None]] = defaultdict(dict)

    def visit(value: Any, heading: str) -> None:
        if isinstance(value, dict):
            for key, member in value.items():
                visit(member, f"{heading}.{key}" if heading else key)
        elif isinstance(value, list):
            for member in value:
                visit(member, heading)
        elif value is not None:
            values[heading or "value"][str(value).strip()] = None

    visit(item, "")
    return {heading: "|".join(texts) for heading, texts in values.items()}


def _element(element: ElementTree.Element) -> Any:
    children = defaultdict(list)
    for child in element:
        children[child.tag.rpartition("}")[2]].append(_element(child))
    members = {tag: items if len(items) > 1 else items[0] for tag, items in children.items()}
    text = (element.text or "").strip()
    if not members and not element.attrib:
        return text
    return element.attrib | members | ({"text": text} if text else {})


def _collections(value: Any, name: str) -> dict[str, list[Any]]:
    """The lists of items in a value. `name` is its key, or the name of its file."""
    if isinstance(value, list):
        return {"": [_item(item) for item in value]}
    if not isinstance(value, dict) or not value or any(map(_is_image_name, value.values())):
        return {}
    if all(isinstance(value.get(key), list) for key in ("images", "annotations", "categories")):
        return {"": _coco(value)}
    if isinstance(value.get("classes"), list) and isinstance(value.get("labels"), dict):
        return {"": _fiftyone(value["labels"], value["classes"])}
    if (items := _by_key(value, name)) is not None:
        return {"": items}
    return {
        f"{key} {inner}".strip(): items
        for key, member in value.items()
        for inner, items in _collections(member, key).items()
    }


def _item(item: Any) -> Any:
    if isinstance(item, list):
        return {f"column {number}": cell for number, cell in enumerate(item, 1)}
    is_task = isinstance(item, dict) and isinstance(item.get("data"), dict)
    return _label_studio(item) if is_task and isinstance(item.get("annotations"), list) else item


def _by_key(mapping: dict[str, Any], name: str) -> list[Any] | None:
    """The items of an object whose keys are images, classes or columns; else None."""
    members = list(mapping.values())
    kinds = {type(member) for member in members}
    heading = "label" if {"label", "labels"}.intersection(words(name)) else "value"
    if kinds.isdisjoint((list, dict)):
        # Such as {"0": "cat", "1": "dog"}, which numbers the classes and not the images.
        is_legend = all(map(str.isdigit, mapping)) and len(set(members)) == len(members)
        return [] if is_legend else [{"key": k, heading: v} for k, v in mapping.items()]
    if kinds in ({list}, {dict}) and {"label", "labels"} & mapping.keys() and len(members) > 1:
        columns = [list(m.values()) if isinstance(m, dict) else m for m in members]
        if len(set(map(len, columns))) == 1:
            return [dict(zip(mapping, row, strict=True)) for row in zip(*columns, strict=True)]
    are_images = any(map(_is_image_name, mapping))
    if kinds == {list} and not are_images and all(isinstance(v, str) for m in members for v in m):
        return [{"key": key, "value": v} for key, member in mapping.items() for v in member]
    if are_images or len(mapping) > MOST_SECTIONS:
        return [
            {"key": k, **(v if isinstance(v, dict) else {heading: v})} for k, v in mapping.items()
        ]
    return None


def _is_image_name(value: Any) -> bool:
    return isinstance(value, str) and suffix_of(value) in SUFFIXES


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """A task's data, and the answers to each question. A model's predictions are not answers."""
    answers, shapes = defaultdict(list), []
    for annotation in _objects(task["annotations"]):
        results = [] if annotation.get("was_cancelled") else _objects(annotation.get("result"))
        for result in results:
            value = result.get("value")
            chosen = isinstance(value, dict) and (value.get("choices") or value.get("taxonomy"))
            if not isinstance(chosen, list):
                shapes.append(value)
                continue
            # A choice in a taxonomy is a path from its root.
            names = ["/".join(map(str, c)) if isinstance(c, list) else c for c in chosen]
            answers[str(result.get("from_name", "label"))].append(names)
    return {"data": task["data"], "result": shapes, "answer": answers}


def _coco(document: dict[str, Any]) -> list[Any]:
    names = {str(c.get("id")): c.get("name") for c in _objects(document["categories"])}
    labels: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for annotation in _objects(document["annotations"]):
        heading = (
            "bbox.label" if annotation.get("bbox") or annotation.get("segmentation") else "label"
        )
        labels[str(annotation.get("image_id"))][heading].append(
            names.get(str(annotation.get("category_id")))
        )
    return [image | labels[str(image.get("id"))] for image in _objects(document["images"])]


def _fiftyone(labels: dict[str, Any], classes: list[Any]) -> list[Any]:
    """A label is the name of a class, its place in `classes`, or a list of boxes."""
    names, items = dict(enumerate(classes)), []
    for image, target in labels.items():
        label = target.get("label") if isinstance(target, dict) else target
        if isinstance(label, int):
            label = names.get(label, label)
        items.append({"image": image, "objects" if _objects(label) else "label": label})
    return items


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
