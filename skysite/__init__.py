import gc
import os

# At its usual 700 new objects, the search for cycles takes a fifth of the time of any bulk work.
gc.set_threshold(20_000)

# NumPy, SciPy and torch each have a pool of threads, which by default spin while they wait, and so
# starve each other and the site. They read these when they are first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
