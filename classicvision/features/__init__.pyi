from .colour_histogram import ColourHistogram as ColourHistogram
from .embedding import Embedding as Embedding
from .hog import HOG as HOG
from .lbp import LocalBinaryPatterns as LocalBinaryPatterns
from .patches import PatchFeatures as PatchFeatures
from .pixels import Pixels as Pixels
from .vgg16 import VGG16Features as VGG16Features
