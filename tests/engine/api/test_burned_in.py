import pytest

import wardlens
from tests.hospital import write
from tests.lettering import lettered
from tests.support import encoded


def test_text_is_blacked_out_or_cleared_by_its_files_name(tmp_path):
    texts = {"1.png": "Zelda Quark", "2.png": "City Clinic", "3.png": "PORTABLE"}
    files = {name: encoded(lettered(text)) for name, text in texts.items()}
    chest = wardlens.open(tmp_path / "workspace").dataset("chest", "radiograph")
    chest.add(write(tmp_path / "in", files))
    assert list(chest.burned_in().table().file) == ["1.png", "2.png"]
    with pytest.raises(wardlens.UserError, match="is held back"):
        chest.burned_in(black_out="1.png", clear="3.png")
    assert chest.burned_in(black_out="1.png", clear="2.png").held == []
    assert [chest.pixels(key).max() > 100 for key in (1, 2, 3)] == [False, True, True]
