"""Augmenters, and chains of them, by name."""

import pkgutil
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solekit.augment.base import Augmenter
from solekit.errors import SolekitError

# Imported when asked for, since JAX is optional and slow to load.
AUGMENTERS = {
    "jit": "solekit.augment.jitter:Jitter",
    "pm": "solekit.augment.pattern_mixing:PatternMixing",
    "smote": "solekit.augment.smote:Smote",
    "vae": "solekit.augment.vae:Vae",
    "gan": "solekit.augment.gan:Gan",
    "signal": "solekit.augment.signal:Signal",
}
NETWORKS = {"vae", "gan"}


def make_augmenter(
    name: str,
    *,
    bounds: ArrayLike | None = None,
    ratio: float = 1.0,
    random_state: int | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
) -> Augmenter:
    """The augmenter `jit`, say, or the chain `jit+pm+gan`, with `settings` by stage.

    Each stage of a chain learns from the real rows and those of the stages before it. Only the
    last stage's rows are added to the real ones.
    """
    stages = stage_names(name)
    seeds = np.random.SeedSequence(random_state).generate_state(len(stages)).tolist()
    chain: Any = None
    for stage, seed in zip(stages, seeds, strict=True):
        options = {"ratio": ratio, **(settings or {}).get(stage, {})}
        method = pkgutil.resolve_name(AUGMENTERS[stage])
        chain = method(bounds=bounds, after=chain, random_state=seed, **options)
    return chain


def stage_names(name: str) -> list[str]:
    """The stages of a chain, in order, if all of them can be run here."""
    stages = [stage.strip() for stage in name.lower().split("+")]
    for stage in stages:
        if stage not in AUGMENTERS:
            raise SolekitError(
                f"No augmenter is called '{stage}'. Use {', '.join(AUGMENTERS)}, "
                "or a chain such as jit+pm+gan."
            )
        if stages.count(stage) > 1:
            raise SolekitError(f"The chain {name} has {stage} twice. Name each stage once.")
    if "signal" in stages[1:]:
        raise SolekitError(f"In {name}, put signal first: it works on the real force curves.")
    if NETWORKS.intersection(stages) and not (find_spec("jax") and find_spec("optax")):
        raise SolekitError(
            "vae and gan need JAX.",
            'Run `pip install ".[generative]"` in the solekit checkout, '
            "or choose among jit, pm and smote with `augment`.",
        )
    return stages


def needs_copies(name: str) -> bool:
    """Whether the augmenter must be fitted with `copies`."""
    return "signal" in stage_names(name)
