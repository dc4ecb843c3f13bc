"""Convolution on graphs and surfaces: neighbours + pseudo-coordinates + weighting functions.

Every layer is a plain `torch.nn.Module` over tensors, and knows nothing of meshes or files.
"""

from shapecorr.core.cheb_conv import ChebConv
from shapecorr.core.coarsening import Coarsening
from shapecorr.core.diffusion_conv import DiffusionConv
from shapecorr.core.fixed_patches import FixedPatches
from shapecorr.core.gaussian_kernels import GaussianKernels
from shapecorr.core.gcn_conv import GCNConv
from shapecorr.core.geodesic_conv import GeodesicConv
from shapecorr.core.graph import Graph
from shapecorr.core.monet_conv import MoNetConv
from shapecorr.core.patch_conv import PatchConv
from shapecorr.core.patch_operator import PatchOperator
from shapecorr.core.polar_bins import PolarBins
from shapecorr.core.spectral_conv import SpectralConv
from shapecorr.core.spectral_spline_conv import SpectralSplineConv

__all__ = [
    "ChebConv",
    "Coarsening",
    "DiffusionConv",
    "FixedPatches",
    "GCNConv",
    "GaussianKernels",
    "GeodesicConv",
    "Graph",
    "MoNetConv",
    "PatchConv",
    "PatchOperator",
    "PolarBins",
    "SpectralConv",
    "SpectralSplineConv",
]
