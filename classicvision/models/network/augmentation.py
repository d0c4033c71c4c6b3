"""Random geometric changes to a batch of images or feature maps."""

from math import radians

from classicvision.core.deep import torch


def augmented(batch: torch.Tensor, shift: float, rotation: float, mirror: bool) -> torch.Tensor:
    """Move and zoom by up to `shift` of the size, turn by up to `rotation` degrees, and mirror."""
    if mirror:
        flips = torch.rand(len(batch), 1, 1, 1, device=batch.device) < 0.5
        batch = torch.where(flips, batch.flip(3), batch)
    if not shift and not rotation:
        return batch
    turn, zoom, right, down = 2 * torch.rand(4, len(batch), device=batch.device) - 1
    angle, scale = turn * radians(rotation), 1 + zoom * shift
    cosine, sine = scale * angle.cos(), scale * angle.sin()
    affine = torch.stack([cosine, -sine, 2 * shift * right, sine, cosine, 2 * shift * down], dim=1)
    grid = torch.nn.functional.affine_grid(affine.view(-1, 2, 3), list(batch.shape), False)
    moved = torch.nn.functional.grid_sample(batch, grid, "bilinear", "reflection", False)
    return moved.contiguous(memory_format=torch.channels_last)
