"""What the report and the terminal both say about a study."""

from collections.abc import Sequence

from solekit.study.protocol import QUICK, Protocol


def participants(counts: Sequence[int]) -> str:
    span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
    return f"{span} participant{'s' * (counts[-1] > 1)}"


def caveats(protocol: Protocol) -> list[str]:
    notes = []
    if not protocol.inner_folds:
        notes.append(
            "The tuning sees the test folds, as in Schranz et al. So these errors are "
            "optimistic, and most so for the methods with the most settings."
        )
    if protocol.name == QUICK.name:
        notes.append("A quick study has few steps and hardly any tuning. Take it as a first look.")
    return notes
