import signal

import pytest
from faults import Scene

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("faults"))


@pytest.mark.parametrize("command", ["ingest", "replace", "remove", "merge", "compact"])
def test_a_killed_command_leaves_a_whole_index(scene, command):
    for step in (2, scene.steps[command] // 2, scene.steps[command] - 1):
        assert scene.kill_at(command, step) == -signal.SIGKILL


@pytest.mark.parametrize("command", ["ingest", "compact"])
def test_a_full_disk_is_said_plainly(scene, command):
    assert scene.fill_the_disk(command, room=50_000) == 1


def test_writers_and_readers_at_once(scene):
    scene.compete()
    assert scene.state() != scene.before
