import os
import stat

import pytest
from support.data import write

from noworse.files.text import write_whole


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_file_stays_private_when_it_is_replaced():
    (path := write("cases.csv", "old")).chmod(0o600)
    write_whole(path, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)
