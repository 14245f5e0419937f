"""Array-likes in, and small helpers for the arrays inside."""

from typing import Any

import numpy as np
from scipy import sparse

from splitvote.core.errors import InputError

# Results hand out a sparse array in place of a dense one with more cells than this.
MOST_DENSE_CELLS = 100_000_000


def as_array(values: Any, what: str) -> np.ndarray:
    """View a list, a series, a sparse matrix or a CPU tensor as a NumPy array."""
    if hasattr(values, "detach"):  # PyTorch
        if str(values.device) != "cpu":
            raise InputError(f"{what} is on the device {values.device}. Move it with .cpu().")
        values = values.detach()
        values = (values.float() if str(values.dtype).endswith("bfloat16") else values).numpy()
    elif sparse.issparse(values):
        values = values.toarray()
    elif isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), None, values.data.astype(object))  # type: ignore[call-overload]
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what} has rows of different lengths. Make them equal.") from None
    if array.dtype.name == "bfloat16":  # JAX
        return array.astype(np.float32)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        return np.array(values, dtype=object)  # NumPy would turn NaN and numbers into text.
    return array


def as_numbers(values: Any, what: str) -> np.ndarray:
    """View an array-like as real numbers, keeping a numeric type as it is."""
    array = as_array(values, what)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "OUT":
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must hold numbers only: {error}.") from None
    raise InputError(f"{what} holds values of type {array.dtype}. Give real numbers.")


def object_array(values: Any) -> np.ndarray:
    """Hold each value, a tuple too, as one element."""
    return np.fromiter(values, dtype=object, count=len(values))


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written through. The caller's own array stays writable."""
    view = array.view()
    view.flags.writeable = False
    return view


def dense_if_small(matrix: Any) -> Any:
    """A NumPy array, unless a sparse matrix is too large for that."""
    if sparse.issparse(matrix) and matrix.shape[0] * matrix.shape[1] <= MOST_DENSE_CELLS:
        return read_only(matrix.toarray())
    return matrix


def entry_rows(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_entries(matrix: sparse.csr_array, entries: np.ndarray) -> sparse.csr_array:
    """The same pattern with other values."""
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)


def reduce_rows(
    matrix: sparse.csr_array, entries: np.ndarray, how: np.ufunc = np.add, empty: float = 0
) -> np.ndarray:
    """Reduce one value for each stored entry to one for each row."""
    filled = np.diff(matrix.indptr) > 0
    entries = entries.astype(np.int64) if entries.dtype == bool else entries
    reduced = np.full(matrix.shape[0], empty, dtype=entries.dtype)
    reduced[filled] = how.reduceat(entries, matrix.indptr[:-1][filled])
    return reduced


def ratio(numerator: Any, denominator: Any, undefined: float = np.nan) -> np.ndarray:
    """Divide, giving ``undefined`` where the denominator is zero."""
    result = np.full(np.broadcast(numerator, denominator).shape, undefined, dtype=np.float64)
    return np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))
