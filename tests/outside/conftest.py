import datasets
import huggingface_hub
import pytest
from huggingface_hub import constants

from support.hub import only_hub


@pytest.fixture
def web(monkeypatch, tmp_path):
    """A Hub on loopback with empty caches, and no other host. `stop()` closes its port."""

    def stop(declared=False):
        mock.close()
        huggingface_hub.HfFileSystem.clear_instance_cache()
        # Both libraries read HF_HUB_OFFLINE=1 into these when they are imported.
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", declared)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", declared)

    with only_hub(monkeypatch, tmp_path) as mock:
        mock.stop = stop
        yield mock
        stop()
