"""A fitted regressor in, code for a microcontroller out."""

from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers import describe
from solekit_codegen.storage import from_stored, to_stored

__all__ = ["CodegenError", "Model", "describe", "from_stored", "to_stored"]
