"""Convolution on graphs and surfaces: neighbours + pseudo-coordinates + weighting functions.

Everything here is a plain `torch.nn.Module` over tensors, and knows nothing of meshes or files.
"""

from shapecorr.core.fixed_patches import FixedPatches
from shapecorr.core.gaussian_kernels import GaussianKernels
from shapecorr.core.geodesic_conv import GeodesicConv
from shapecorr.core.monet_conv import MoNetConv
from shapecorr.core.patch_conv import PatchConv
from shapecorr.core.patch_operator import PatchOperator
from shapecorr.core.polar_bins import PolarBins

__all__ = [
    "FixedPatches",
    "GaussianKernels",
    "GeodesicConv",
    "MoNetConv",
    "PatchConv",
    "PatchOperator",
    "PolarBins",
]
