"""TVM's Python names across upstream's releases, whatever builds the results have. For scripts/names.js."""

import base64
from functools import cache

from tvm_matrix.names.history import ALIASES
from tvm_matrix.names.timeline import packed_presence, steps
from tvm_matrix.render.site.details import packed


@cache
def name_articles() -> dict[str, str]:
    changes = {
        release: {
            group: [(one.name, one.inside, str(one.replacement or "")) for one in members]
            for group, members in step.changes._asdict().items()
        }
        | {"breaking": [one.name for one in step.changes.breaking]}
        for release, step in steps().items()
    }
    return {
        "names": base64.b64encode(packed_presence()).decode(),
        "name-changes": packed({"aliases": ALIASES, "changes": changes}),
    }
