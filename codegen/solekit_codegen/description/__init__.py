"""One plain description of a regressor, from which predictions and every back end start.

    y = output_map(sum of term(input_map(x)))

Every part copies its arrays, makes them read-only and checks them, so a part that exists is sound.
"""

from solekit_codegen.description.affine import Affine
from solekit_codegen.description.kernels import KernelExpansion
from solekit_codegen.description.model import Function, Gated, Model, Term
from solekit_codegen.description.networks import ACTIVATIONS, Activation, Layer, Network
from solekit_codegen.description.trees import LEAF, TreeEnsemble

__all__ = [
    "ACTIVATIONS",
    "LEAF",
    "Activation",
    "Affine",
    "Function",
    "Gated",
    "KernelExpansion",
    "Layer",
    "Model",
    "Network",
    "Term",
    "TreeEnsemble",
]
