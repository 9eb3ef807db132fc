import huggingface_hub
import pytest

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.networks.registry import Network
from engine.ml.networks.weights import fetch

ABSENT = Network("Tiny", "nobody/tiny", 8)


def test_without_a_network_the_message_says_where_to_put_the_file(tmp_path, monkeypatch):
    def offline(*args, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(UserError, match="connect this computer") as refusal:
        fetch(ABSENT, tmp_path, silent)
    path = tmp_path / "tiny.safetensors"
    assert str(refusal.value).endswith(str(path))
    path.touch()
    assert fetch(ABSENT, tmp_path, silent) == path


def test_a_download_reports_its_progress(tmp_path, monkeypatch):
    def download(*args, tqdm_class, **options):
        with tqdm_class(total=4, mininterval=0) as bar:
            bar.update(1)
            bar.update(3)
        return "weights"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    seen = set()
    fetch(ABSENT, tmp_path, lambda stage, done: seen.add(done))
    assert seen == {0, 0.25, 1}
