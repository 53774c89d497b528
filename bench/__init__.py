"""Everything that is timed, or compared with a peer. Run a part as `python -m bench.quality`."""

import os

# NumPy reads these when it is imported, which happens after this.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
