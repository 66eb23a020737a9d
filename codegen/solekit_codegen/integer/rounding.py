"""Rounding a layer's weights so that their errors cancel on typical values.

Inputs are correlated, so what rounding does to one weight can be taken up by those still to be
rounded. This is the method of GPTQ (Frantar et al. 2023).
"""

import numpy as np

from solekit_codegen.integer.stage import rounded

_DAMPING = 0.02  # of each value's variance, for rows that are less correlated than the sample
_FARTHEST = 2  # steps from the exact weight
_MOST_INPUTS = 200  # for which `SUM_LIMIT` leaves room for so many steps


def rounded_together(
    exact: np.ndarray, sample: np.ndarray | None, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """`exact` (inputs, units) as integers within `limit`, and what each sum loses on average.

    They suit rows like `sample`. Without one, each is simply the nearest.
    """
    if sample is None:
        return rounded(exact), np.zeros(exact.shape[1])
    weights = _fed_forward(exact, sample, limit) if len(exact) <= _MOST_INPUTS else rounded(exact)
    return weights, sample.mean(axis=0) @ (exact - weights)


def _fed_forward(exact: np.ndarray, sample: np.ndarray, limit: int) -> np.ndarray:
    covariance = np.atleast_2d(np.cov(sample, rowvar=False))
    covariance += np.diag(_DAMPING * covariance.diagonal() + 1)
    order = np.argsort(-covariance.diagonal())  # those that matter most, while others can make up
    spread = np.linalg.cholesky(np.linalg.inv(covariance[order][:, order])).T
    wanted, weights = exact[order], np.empty(exact.shape, np.int64)
    for step, row in enumerate(order):
        low, high = np.ceil(exact[row] - _FARTHEST), np.floor(exact[row] + _FARTHEST)
        weights[row] = np.rint(wanted[step]).clip(low, high).clip(-limit, limit)
        wanted -= np.outer(spread[step] / spread[step, step], wanted[step] - weights[row])
    return weights
