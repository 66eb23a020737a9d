"""What a back end gives."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Source:
    """Generated code, with what was measured on it."""

    files: dict[str, str]  # the text for each suffix: ".c" and ".h", or ".py"
    errors: np.ndarray  # the largest in each output
    working_bytes: int  # RAM for intermediate values

    def named(self, name: str) -> dict[str, str]:
        return {name + suffix: text for suffix, text in self.files.items()}
