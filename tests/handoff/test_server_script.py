import socket

import pytest

from scripts.label_studio import ServerError, running


def test_a_busy_port_is_refused_before_anything_is_written(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(ServerError, match="choose another"):
        running(tmp_path, busy.getsockname()[1]).__enter__()
    assert list(tmp_path.iterdir()) == []
