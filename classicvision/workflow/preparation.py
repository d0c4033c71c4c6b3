"""From samples to packed images and a split."""

from collections.abc import Sequence
from dataclasses import replace

from classicvision.core.files import atomic, scratch_folder
from classicvision.datasets.base import DatasetSettings, Sample
from classicvision.datasets.decoded import decode
from classicvision.datasets.packing import Packed, pack_images
from classicvision.export import storage
from classicvision.export.graph import IMAGE_STEP
from classicvision.store import Store
from classicvision.workflow.params import Params
from classicvision.workflow.workspace import IMAGE_STEP_FILE, SPLIT, Workspace


def prepare(
    workspace: Workspace, samples: Sequence[Sample], params: Params, store: Store | None
) -> Packed:
    """Decode the images at each resolution that an extractor needs, and fix their split."""
    images = workspace.images_folder()
    with scratch_folder(images) as scratch, atomic(images) as partial:
        versions = {}
        for name, settings in _settings_by_step(params).items():
            folder = partial / workspace.images_folder(name).relative_to(images)
            versions[folder] = decode(samples, settings, scratch / name, store, name)
            samples = [picture.sample for picture in versions[folder].pictures]
            step = {"inputs": {}, "transformer": settings.resize()}
            storage.save(folder / IMAGE_STEP_FILE, "step", step)
        packed = pack_images(versions, params.dataset)
    packed.split.save(workspace.folder / SPLIT)
    return packed


def _settings_by_step(params: Params) -> dict[str, DatasetSettings]:
    finer = {
        name: replace(params.dataset, max_side=side, group_copies=False, skip_unreadable=False)
        for name, side in params.finer_images().items()
    }
    return {IMAGE_STEP: params.dataset} | finer
