"""The default model: a linear trend, and a small network for what the trend leaves.

Kernels and trees go flat beyond their training data. Here the trend is fitted first and alone,
so it carries on, while the network's bounded units level off.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from solekit.strike.sampling import sample_rows
from solekit_codegen.description import Affine, Layer, Model, Network

_TREND_PENALTY = 0.01  # penalties count against the mean squared error


def fit_trend(
    features: np.ndarray,
    fsa_deg: np.ndarray,
    *,
    penalty: float,
    seed: int,
    units: Sequence[int] = (8,),
    iterations: int = 50,
    most_steps: int = 8000,  # more do not change so small a network
) -> Model:
    """The larger the network's `penalty`, the nearer the model is to its trend."""
    scaler = StandardScaler().fit(features)
    input_map = Affine.standardising(np.asarray(scaler.mean_), np.asarray(scaler.scale_))
    x = input_map(features)
    trend = Ridge(alpha=_TREND_PENALTY * len(x)).fit(x, fsa_deg)

    rows = sample_rows(len(x), most_steps, seed)
    residual_deg = fsa_deg[rows] - trend.predict(x[rows])
    scale_deg = float(residual_deg.std()) or 1.0
    network = MLPRegressor(
        hidden_layer_sizes=tuple(units),
        activation="tanh",
        solver="lbfgs",
        alpha=penalty * len(rows),
        max_iter=iterations,
        random_state=seed,
    ).fit(x[rows].astype(np.float32), (residual_deg / scale_deg).astype(np.float32))

    *hidden, (out_of, bias) = zip(network.coefs_, network.intercepts_, strict=True)
    layers = [Layer(into, hidden_bias, "tanh") for into, hidden_bias in hidden]
    return Model.of(
        Network((Layer(trend.coef_[:, None], np.atleast_1d(trend.intercept_)),)),
        Network((*layers, Layer(scale_deg * out_of, scale_deg * bias))),
        input_map=input_map,
    )
