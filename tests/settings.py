"""The site's settings, with a data folder and broker keys that no real site uses."""

import atexit
import os
import shutil
import tempfile
import uuid

os.environ["SKYSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="skysite-tests-")
os.environ["SKYSITE_REDIS_PREFIX"] = f"skysite-tests-{uuid.uuid4().hex}:"
# The tests of the larger backbone lift the pin.
os.environ["SKYSITE_START_PINNED"] = "true"
# Tests run side by side, and threads that spin while they wait would slow them all.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
atexit.register(shutil.rmtree, os.environ["SKYSITE_DATA_DIR"], ignore_errors=True)

from skysite.settings import *  # noqa: E402, F403
from skysite.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"] == "skysite.sqlite":
    # A file, not memory, so that threads meet the real locks.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
