"""What is measured of a network at a recorded step."""

import numpy as np

from .data import Array
from .network import Network, loss, loss_drop

DESCRIPTIONS = {
    "train_accuracy": "share of training labels fitted, flipped ones included",
    "train_accuracy_clean": "share of clean training labels fitted (NaN if there are none)",
    "train_accuracy_flipped": "share of flipped training labels fitted (NaN if there are none)",
    "train_ties": "share of training outputs that are exactly 0, and so count as wrong",
    "loss": "mean logistic loss on the training set",
    "loss_drop": "log 2 minus the loss, computed without cancellation",
    "outer_change": "norm of the second layer's change over its initial norm",
    "test_accuracy": "share of test points classified correctly",
    "test_accuracy_by_cluster": "the same in each cluster (NaN if it has no test point)",
    "test_ties": "share of test outputs that are exactly 0, and so count as wrong",
    "test_margin": "mean of y f(x) over the test points",
    "cluster_count": "training points in each cluster",
    "flip_count": "flipped labels in each cluster",
    "positive_neurons": "neurons whose second-layer weight starts positive",
    "engine_steps": "steps taken by each engine",
    "margin": "y f(x) of each training point",
    "weight_norm": "Frobenius norm of the first layer, in all p coordinates",
    "point_cluster": "each training point's position along the cluster axis",
    "point_flipped": "whether each training label was flipped",
    "projection": "inner product of each neuron with mu1 and with mu2",
    "neuron_sign": "sign of each initial second-layer weight",
}


def share(hits: Array) -> float:
    """The share of True, or NaN of nothing."""
    return float(hits.mean()) if hits.size else np.nan


def on_training_set(net: Network, y: Array, a: Array) -> dict[str, float]:
    """The measures that need no knowledge of how the data were made."""
    margins = y * net.train_outputs
    return {
        "train_accuracy": share(margins > 0),
        "train_ties": share(margins == 0),
        "loss": loss(margins),
        "loss_drop": loss_drop(margins),
        "outer_change": norm(net.outer_change) / (norm(a) or 1.0),
    }


def norm(values: Array) -> float:
    """The Euclidean norm, also where the squares would overflow or underflow."""
    largest = float(abs(values).max())
    return largest * float(np.linalg.norm(values / largest)) if largest else 0.0
