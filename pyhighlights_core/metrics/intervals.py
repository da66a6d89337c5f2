"""Confidence intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(yes: Any, rows: Any) -> tuple[Any, Any]:
    """At 95%. SciPy's takes neither arrays nor the fractions that shared votes make."""
    centre, reach = yes + _Z**2 / 2, _Z * np.sqrt(yes * (rows - yes) / rows + _Z**2 / 4)
    low, high = (np.clip((centre + side) / (rows + _Z**2), 0, 1) for side in (-reach, reach))
    return low, high
