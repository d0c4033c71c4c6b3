from .forest import SVMForest as SVMForest
from .kernel_ridge import KernelRidgeClassifier as KernelRidgeClassifier
from .kernel_sum import KernelSumClassifier as KernelSumClassifier
from .knn import NearestNeighbours as NearestNeighbours
from .linear_svm import LinearSVM as LinearSVM
from .majority import MajorityClassifier as MajorityClassifier
from .network import NetworkClassifier as NetworkClassifier
from .svm import KernelSVC as KernelSVC
