"""One plain description of a model, from which predictions and every back end start.

    y = output_map(sum of term(input_map(x)))

A `Selection` may come before the input map, and a classifier's `Classes` after the output map.

Every part copies its arrays, makes them read-only and checks them, so a part that exists is sound.
"""

from solekit_codegen.description.affine import Affine
from solekit_codegen.description.classes import Classes, Label, Link
from solekit_codegen.description.kernels import KernelExpansion
from solekit_codegen.description.model import Function, Gated, Model, Term
from solekit_codegen.description.networks import ACTIVATIONS, Activation, Layer, Network
from solekit_codegen.description.selection import Selection
from solekit_codegen.description.trees import LEAF, TreeEnsemble

__all__ = [
    "ACTIVATIONS",
    "LEAF",
    "Activation",
    "Affine",
    "Classes",
    "Function",
    "Gated",
    "KernelExpansion",
    "Label",
    "Layer",
    "Link",
    "Model",
    "Network",
    "Selection",
    "Term",
    "TreeEnsemble",
]
