"""A selection of inputs as a table. Floats are kept as their bits."""

import numpy as np

from solekit_codegen.description import Selection
from solekit_codegen.integer.stage import records


def table_of_picks(selection: Selection) -> np.ndarray:
    """It has only the fields that some column needs."""
    fields = {}
    if not selection.only_picks:
        fields["stand_in"] = selection.stand_in.view(np.uint32)
    if not np.isnan(selection.marker).all():
        fields["marker"] = (selection.marker + np.float32(0)).view(np.uint32)  # never -0.0
    fields["source"] = selection.source.astype(np.min_scalar_type(selection.n_inputs - 1))
    if selection.flags.any():
        fields["flags"] = selection.flags
    return records(**fields)
