from .bag_of_words import BagOfWords as BagOfWords
from .covariance import CovariancePooling as CovariancePooling
from .fisher import FisherVectors as FisherVectors
from .vlad import VLAD as VLAD
