from .colour import ColourDescriptor as ColourDescriptor
from .contour import ContourDescriptor as ContourDescriptor
from .dense_sift import DenseSIFT as DenseSIFT
from .keypoint_sift import KeypointSIFT as KeypointSIFT
from .oriented_sift import OrientedSIFT as OrientedSIFT
from .patch import PatchDescriptor as PatchDescriptor
