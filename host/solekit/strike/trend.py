"""The default model: a linear trend, and a small network for what the trend leaves.

Kernels and trees go flat beyond their training data. Here the trend is fitted first and alone,
so it carries on, while the network's bounded units level off.
"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from solekit.strike.sampling import sample_rows
from solekit_codegen.description import Affine, Layer, Model, Network

_TREND_PENALTY = 0.01  # penalties count against the mean squared error
_UNITS = 8
_ITERATIONS = 50
_RESIDUAL_STEPS = 8000  # more do not change so small a network


def fit_trend(features: np.ndarray, fsa_deg: np.ndarray, *, penalty: float, seed: int) -> Model:
    """The larger the network's `penalty`, the nearer the model is to its trend."""
    scaler = StandardScaler().fit(features)
    input_map = Affine.standardising(np.asarray(scaler.mean_), np.asarray(scaler.scale_))
    x = input_map(features)
    trend = Ridge(alpha=_TREND_PENALTY * len(x)).fit(x, fsa_deg)

    rows = sample_rows(len(x), _RESIDUAL_STEPS, seed)
    residual_deg = fsa_deg[rows] - trend.predict(x[rows])
    scale_deg = float(residual_deg.std()) or 1.0
    network = MLPRegressor(
        hidden_layer_sizes=(_UNITS,),
        activation="tanh",
        solver="lbfgs",
        alpha=penalty * len(rows),
        max_iter=_ITERATIONS,
        random_state=seed,
    ).fit(x[rows].astype(np.float32), (residual_deg / scale_deg).astype(np.float32))

    (into, out_of), (hidden_bias, bias) = network.coefs_, network.intercepts_
    return Model.of(
        Network((Layer(trend.coef_[:, None], np.atleast_1d(trend.intercept_)),)),
        Network((Layer(into, hidden_bias, "tanh"), Layer(scale_deg * out_of, scale_deg * bias))),
        input_map=input_map,
    )
