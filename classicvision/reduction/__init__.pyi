from .concatenation import Concatenation as Concatenation
from .kernel_rows import KernelRows as KernelRows
from .lda import FisherLDA as FisherLDA
from .pca import PCA as PCA
