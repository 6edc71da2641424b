"""Factoring and inverting covariance matrices."""

import numpy as np
from scipy.linalg import lapack

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError


def cholesky(matrix: Array) -> Array:
    """The lower factor of a covariance, adding the least jitter that repeated points call for."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    for jitter in (1e-12, 1e-9, 1e-6):
        if failed:
            ridge = jitter * matrix.diagonal().max() * np.eye(len(matrix))
            factor, failed = lapack.dpotrf(matrix + ridge, lower=True)
    if failed:
        raise LeadlineError("kernel: its matrix is not a covariance; check its parameters.")
    return factor


def inverse(factor: Array) -> Array:
    """The inverse of the matrix whose lower Cholesky factor is given."""
    lower = lapack.dpotri(factor, lower=True)[0]
    full = lower + lower.T
    full[np.diag_indices_from(full)] /= 2
    return full
