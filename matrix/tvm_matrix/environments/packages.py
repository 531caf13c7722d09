"""Downloads what a lock names, checks its hashes, and unpacks it."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tvm_matrix.catalog.builds import Build
from tvm_matrix.catalog.conda import CondaPackage, channel_url, conda_cache, run_rattler
from tvm_matrix.catalog.index import PLATFORM, redact, uv_environment, uv_pip
from tvm_matrix.catalog.locks import Lock
from tvm_matrix.environments.installing import run_installer
from tvm_matrix.errors import Broken
from tvm_matrix.files import replacing

_DOWNLOADS_AT_ONCE = 4


def download_size(lock: Lock | None) -> str:
    return f"{lock.download_bytes / 1e6:.0f} MB" if lock else "to be locked first"


def install_wheels(lock: Lock, build: Build, options: Sequence[str]) -> None:
    if lock.names:
        command = [*uv_pip("install"), "--require-hashes", "--no-deps", *options, "--requirements=-"]
        run_installer(command, lock.text, uv_environment(build))


def unpack_wheels(lock: Lock, build: Build, python: str, folder: Path) -> None:
    """Fill a folder for a version of Python that need not be on this machine."""
    folder.mkdir(parents=True, exist_ok=True)
    target = [f"--target={folder}", f"--python-version={python}", f"--python-platform={PLATFORM}"]
    install_wheels(lock, build, [*target, f"--python={sys.executable}"])


def install_conda(packages: Sequence[CondaPackage], prefix: Path, final_prefix: str | None = None) -> None:
    """`final_prefix` is where the files will be when they run, if that is elsewhere."""
    missing = [package for package in packages if not _file_of(package).exists()]
    urls = {channel: channel_url(channel) for channel in {package.channel for package in missing}}
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        list(pool.map(lambda package: _download(urls[package.channel] + package.file, package), missing))
    run_rattler(
        "install",
        files=[str(_file_of(package)) for package in packages],
        prefix=str(prefix),
        final_prefix=final_prefix or str(prefix),
        cache=str(conda_cache() / "unpacked"),
    )


def _file_of(package: CondaPackage) -> Path:
    return conda_cache() / "files" / package.sha256[:16] / package.file.rpartition("/")[2]


def check_reachable(package: CondaPackage) -> None:
    with _downloading(package):
        next(_chunks(channel_url(package.channel) + package.file))


def _download(url: str, package: CondaPackage) -> None:
    state = hashlib.sha256()
    with _downloading(package), replacing(_file_of(package)) as file:
        for chunk in _chunks(url):
            state.update(chunk)
            file.write(chunk)
        if state.hexdigest() != package.sha256:
            raise Broken(f"{package.file} does not have the hash that its lock names.")


@contextmanager
def _downloading(package: CondaPackage) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Broken(
            f"Could not download {package.file}: {redact(str(error))}\n"
            "Check the network and HTTPS_PROXY, or set conda_channel in matrix.toml to a mirror."
        ) from None


def _chunks(url: str) -> Iterator[bytes]:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    if url.startswith("file:"):
        yield Path(url2pathname(urlsplit(url).path)).read_bytes()
        return
    with requests.Session() as session:
        retry = Retry(2, backoff_factor=0.3, status_forcelist=(429, 500, 502, 503, 504))
        session.mount(f"{urlsplit(url).scheme}://", HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=(10, 180)) as response:
            response.raise_for_status()
            yield from response.iter_content(2**20)
