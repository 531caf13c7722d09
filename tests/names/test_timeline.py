import json
import zlib

from tvm_matrix.names import timeline
from tvm_matrix.names.differences import changes
from tvm_matrix.names.shipped import having, releases

STALE = "Run `python -m tvm_matrix.names.timeline`."


def test_the_timeline_says_what_the_inventories_say():
    inventories = releases()
    *_, old, new = inventories.values()
    assert list(timeline.steps()) == list(inventories)[1:], STALE
    assert timeline.steps()[new.id] == (old.id, changes(old, new)), STALE
    presence = json.loads(zlib.decompress(timeline.packed_presence()))
    for name, answers, _ in presence["names"][::200]:
        stored = [release for release, answer in zip(inventories, answers, strict=True) if answer == "y"]
        assert stored == having(name), STALE
