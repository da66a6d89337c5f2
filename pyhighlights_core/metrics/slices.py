"""Whether a model is right less often on some rows than on the others."""

import numpy as np
from scipy.stats import hypergeom, norm


def worse_p_values(right: np.ndarray, rows: np.ndarray, all_right: int, all_rows: int) -> np.ndarray:
    """Fisher's exact test, one-sided, of each slice against the rest."""
    # Thousands of words share a few hundred counts.
    counts, back = np.unique(np.column_stack([right, rows]).astype(np.int64), axis=0, return_inverse=True)
    return np.asarray(hypergeom.sf(counts[:, 1] - counts[:, 0] - 1, all_rows, all_rows - all_right, counts[:, 1]))[back]


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted so that they hold for all the tests together, however those depend on each other."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def worse_within_strata(is_right: np.ndarray, members: np.ndarray, strata: np.ndarray) -> float:
    """Cochran-Mantel-Haenszel's one-sided p-value: do `members` fail more than others of their stratum?"""
    sizes = np.bincount(strata)
    wrong, inside = np.bincount(strata, ~is_right) / sizes, np.bincount(strata[members], minlength=len(sizes))
    variance = (inside * (sizes - inside) * wrong * (1 - wrong) / np.maximum(sizes - 1, 1)).sum()
    excess = np.count_nonzero(~is_right[members]) - inside @ wrong
    return float(norm.sf((excess - 0.5) / np.sqrt(variance))) if variance > 0 else 1.0
