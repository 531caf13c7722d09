import time

from tests.support import write_case
from tvm_matrix.environments.containers.engine import OWNER_LABEL

BASE = "tvm-matrix-test-base:bookworm"


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def containers_of(engine, pid):
    """Those that a process started, in any state."""
    listed = engine.api.containers(all=True, filters={"label": OWNER_LABEL})
    return [found for found in listed if f" {pid} " in found["Labels"][OWNER_LABEL]]


def write_relax_case(folder, first="pass"):
    """A case that runs one statement in the probe, and then passes."""
    return write_case(
        folder,
        'title = "ReLU"\n[inputs]\nx = { dtype = "float32", shape = [3] }',
        relax_py=f"""
            import casekit
            from tvm import relax

            def build():
                exec({first!r}, {{}})  # {folder}
                x = casekit.relax_var("x", (3,))
                return casekit.relax_module([x], lambda builder: relax.op.nn.relu(x))
        """,
        expected_py="def expected(x):\n    return x.clip(min=0)",
    )
