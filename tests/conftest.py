import os
from pathlib import Path

import pytest

from tests.helpers import unavailable


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("LSQ_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("LSQ_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder).resolve()
