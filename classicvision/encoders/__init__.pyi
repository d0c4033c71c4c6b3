from .bag_of_words import BagOfWords as BagOfWords
from .fisher import FisherVectors as FisherVectors
from .vlad import VLAD as VLAD
