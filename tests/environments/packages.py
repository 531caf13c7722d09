"""Tiny packages, and an index that serves them."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

from tvm_matrix.catalog.selection import select_builds


def declare(toml, name=None):
    """Write matrix.toml here, and return the build of that name."""
    Path("matrix.toml").write_text(dedent(toml), encoding="utf-8")
    return select_builds([name])[0] if name else None


def write_wheel(folder, name="toy", version="1.0", code="ANSWER = 1"):
    module = name.replace("-", "_")
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{module}-{version}-py3-none-any.whl", f"{module}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{module}.py", code)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


def write_channel(folder, code):
    """A conda channel with one package, which holds the module `potted`."""
    record = {"name": "potted", "version": "1.0", "build": "0", "build_number": 0, "depends": ["python"]}
    record |= {"subdir": "noarch", "noarch": "python"}
    files = {
        "site-packages/potted.py": code,
        "info/index.json": json.dumps(record),
        "info/files": "site-packages/potted.py\n",
    }
    path = folder / "noarch" / "potted-1.0-0.tar.bz2"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    record |= {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "size": path.stat().st_size}
    listing = {"info": {"subdir": "noarch"}, "packages": {path.name: record}}
    path.with_name("repodata.json").write_text(json.dumps(listing))
    return path


class Index:
    """Asks for a password, as a private index does."""

    PASSWORD = "hunter2-s3cret"

    def __init__(self, folder):
        self.folder, self.requests = folder, []
        folder.mkdir()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, self, directory=str(folder)))
        self.url = f"http://user:{self.PASSWORD}@127.0.0.1:{self._server.server_port}/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name="toy", version="1.0", code="ANSWER = 1"):
        wheel = write_wheel(self.folder / name, name, version, code)
        links = [
            f'<a href="{path.name}#sha256={hashlib.sha256(path.read_bytes()).hexdigest()}">{path.name}</a>'
            for path in wheel.parent.glob("*.whl")
        ]
        wheel.with_name("index.html").write_text("\n".join(links))
        return wheel


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, index, *arguments, **options):
        self._index = index
        super().__init__(*arguments, **options)

    def send_head(self):
        self._index.requests.append(f"{self.command} {self.path}")
        wanted = base64.b64encode(f"user:{Index.PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {wanted}":
            return self.send_error(401)
        return super().send_head()

    def log_message(self, *_):
        pass
