"""The findings of Schranz et al. 2024, each as a difference of errors that a study can measure."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from solekit.strike.bootstrap import Estimate
from solekit.study.protocol import NONE
from solekit.study.results import Study


class Cell(NamedTuple):
    table: Literal["many", "few"]
    augmentation: str
    model: str | None = None  # the mean of all


class Claim(NamedTuple):
    text: str
    cell: Cell
    baseline: Cell
    published_deg: float  # cell minus baseline, from Tables 1 and 2 and the discussion


def _against_none(text: str, cell: Cell, published_deg: float) -> Claim:
    return Claim(text, cell, cell._replace(augmentation=NONE), published_deg)


CLAIMS = (
    _against_none("With few runners, jit helps", Cell("few", "jit"), 4.891 - 4.99),
    _against_none("With few runners, pm helps", Cell("few", "pm"), 4.857 - 4.99),
    _against_none("With few runners, vae helps a little", Cell("few", "vae"), 4.953 - 4.99),
    _against_none("With few runners, smote harms", Cell("few", "smote"), 5.194 - 4.99),
    _against_none("With few runners, gan harms", Cell("few", "gan"), 5.09 - 4.99),
    _against_none("With many runners, jit helps", Cell("many", "jit"), 4.705 - 4.769),
    _against_none("With many runners, pm helps a little", Cell("many", "pm"), 4.74 - 4.769),
    _against_none("With many runners, smote harms", Cell("many", "smote"), 4.969 - 4.769),
    _against_none("With many runners, gan harms", Cell("many", "gan"), 4.95 - 4.769),
    _against_none("With many runners, jit harms svm", Cell("many", "jit", "svm"), 4.739 - 4.449),
    Claim(
        "With many runners and no augmentation, svm beats rf",
        Cell("many", NONE, "svm"),
        Cell("many", NONE, "rf"),
        4.449 - 4.984,
    ),
    Claim("Many runners beat few", Cell("many", NONE), Cell("few", NONE), 4.769 - 4.99),
    Claim(
        "With few runners and svm, jit+pm+gan beats gan",
        Cell("few", "jit+pm+gan", "svm"),
        Cell("few", "gan", "svm"),
        4.78 - 5.06,
    ),
)


@dataclass(frozen=True, eq=False)
class Finding:
    claim: Claim
    change: Estimate

    @property
    def verdict(self) -> str:
        low, high = self.change.interval
        if low <= 0 <= high:
            return "unclear" if low <= self.claim.published_deg <= high else "not found"
        return "held" if self.change.value * self.claim.published_deg > 0 else "reversed"


def check_findings(study: Study) -> list[Finding]:
    """The published findings whose augmenters and models are in the study."""
    protocol = study.protocol

    def was_run(cell: Cell) -> bool:
        models = (None, *protocol.models)
        return cell.augmentation in protocol.augmentations and cell.model in models

    def rmse(cell: Cell) -> Estimate:
        counts = study.design.many if cell.table == "many" else study.design.few
        return study.rmse(counts, cell.augmentation, cell.model)

    return [
        Finding(claim, rmse(claim.cell) - rmse(claim.baseline))
        for claim in CLAIMS
        if was_run(claim.cell) and was_run(claim.baseline)
    ]
