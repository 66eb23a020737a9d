"""Writing a model out as source code. The folders here hold the templates."""

from solekit_codegen.backends.source import Source
from solekit_codegen.budget import Budget
from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.integer.widths import quantise
from solekit_codegen.toolchain.targets import Processor
from solekit_codegen.toolchain.xtensa import require_few_outputs

BACKENDS = ("c", "python", "m2cgen-c", "m2cgen-python")


def generate(
    model: Model,
    budget: Budget,
    backend: str,
    processor: Processor,
    *,
    name: str = "model",
    for_cpython_too: bool = False,
) -> Source:
    """The model's source, if it is within budget."""
    if backend not in BACKENDS:
        raise CodegenError(f"There is no back end {backend!r}. Choose from {', '.join(BACKENDS)}.")
    if backend.startswith("m2cgen"):
        from solekit_codegen.backends.floating import write_floating

        source = write_floating(model, budget, backend, name, single_precision=processor.is_board)
        budget.enforce(source.errors, backend, "try the c or python back end")
        return source

    from solekit_codegen.backends.tuned_c import write_c
    from solekit_codegen.backends.tuned_python import write_python

    if backend == "python" and processor.architecture == "xtensawin":
        require_few_outputs(model.n_outputs)
    program, errors = quantise(model, budget)
    budget.enforce(errors, backend, "try the m2cgen-c back end, which computes in doubles")
    if backend == "c":
        return write_c(program, errors, name)
    return write_python(program, errors, for_cpython_too=for_cpython_too)
