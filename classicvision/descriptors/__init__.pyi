from .colour import ColourDescriptor as ColourDescriptor
from .dense_sift import DenseSIFT as DenseSIFT
from .keypoint_sift import KeypointSIFT as KeypointSIFT
