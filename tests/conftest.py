import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def sample_data():
    folder = Path(os.environ.get("VOS_SAMPLE_DATA", "unset"))
    if not folder.is_dir():
        pytest.skip("VOS_SAMPLE_DATA does not name the folder of real sample data")
    return folder
