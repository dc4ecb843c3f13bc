"""The two classifiers of bags of words that are not networks."""

import torch
from torch import Tensor, nn

from shapecorr.graphs.signal_training import Examples

SMOOTHING = 0.03  # of naive Bayes, chosen on the validation posts


def naive_bayes(examples: Examples, classes: int) -> nn.Module:
    """The multinomial model is a linear layer whose weights are counted, not trained."""
    bags = examples.signals
    totals = torch.full((classes, bags.shape[1]), SMOOTHING).index_add_(0, examples.labels, bags)
    layer = nn.Linear(bags.shape[1], classes).requires_grad_(False)
    layer.weight.copy_((totals / totals.sum(dim=1, keepdim=True)).log())
    layer.bias.copy_(examples.labels.bincount(minlength=classes).log())
    return layer


def squared_hinge(scores: Tensor, labels: Tensor) -> Tensor:
    """The loss of a linear support vector machine, each class against the rest."""
    signs = 2 * nn.functional.one_hot(labels, scores.shape[1]) - 1
    return (1 - signs * scores).relu().square().sum(dim=1).mean()
