"""Votes too many for one machine, as a Dask frame or partitioned Parquet. Needs the ``dask`` extra.

Each partition runs the same statistics and EM steps as a single machine does.
"""

from importlib.util import find_spec

from splitvote.core.errors import InputError

if not all(find_spec(name) for name in ("dask", "distributed", "pandas", "pyarrow")):
    raise InputError("A cluster needs Dask. In splitvote's folder, run: pip install '.[dask]'")

from splitvote.integrations.dask.aggregation import aggregate
from splitvote.integrations.dask.agreement import measure_agreement
from splitvote.integrations.dask.evaluation import evaluate

__all__ = ["aggregate", "evaluate", "measure_agreement"]
