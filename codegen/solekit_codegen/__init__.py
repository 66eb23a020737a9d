"""A fitted regressor or classifier in, code for a microcontroller out."""

from solekit_codegen.backends import BACKENDS
from solekit_codegen.compiler import Report, build_module, export, tuned_size_bytes
from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers import describe
from solekit_codegen.storage import from_stored, to_stored
from solekit_codegen.toolchain.targets import ARCHITECTURES, TARGETS

__all__ = [
    "ARCHITECTURES",
    "BACKENDS",
    "TARGETS",
    "CodegenError",
    "Model",
    "Report",
    "build_module",
    "describe",
    "export",
    "from_stored",
    "to_stored",
    "tuned_size_bytes",
]
