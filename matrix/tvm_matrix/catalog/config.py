"""Reads matrix.toml: the user's own builds, and where images come from."""

import os
import re
import shutil
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, field_validator

from tvm_matrix.catalog.builds import BuildTable, ImageName, canonical_id, check_image_name
from tvm_matrix.errors import BadInput
from tvm_matrix.model import BUILD_ID_PATTERN
from tvm_matrix.typed_toml import Table, read_table

DEFAULT_BASE_IMAGE = "debian:12-slim"
REPOSITORY = "tvm-matrix"


def repository_in(registry: str) -> str:
    """Returns where a registry, or a folder in one, keeps our images."""
    path = re.sub(r"^https?://", "", registry.strip()).rstrip("/").removesuffix(f"/{REPOSITORY}")
    # Docker would take a name with no host for an account on the public registry.
    if not re.match(r"localhost\b|[^/]*[.:]", path):
        raise ValueError("it must begin with the registry's host, as in registry.example.com/team")
    try:
        return check_image_name(f"{path}/{REPOSITORY}")
    except ValueError:
        raise ValueError(
            "not a registry such as registry.example.com/team. Give credentials to `docker login`."
        ) from None


class Config(Table):
    registry: Annotated[str, AfterValidator(repository_in)] | None = None
    base_image: ImageName = DEFAULT_BASE_IMAGE
    # Applies to every release that has no tested binary.
    dockerfile: Path | None = None
    context: Path | None = None
    build_args: dict[str, str] = {}
    build_network: str | None = None
    conda_channel: str = "conda-forge"
    locks: Path | None = None
    builds: dict[str, BuildTable] = {}

    def required_registry(self) -> str:
        if self.registry:
            return self.registry
        raise BadInput(f'No registry is set. Give --registry, or set registry = "..." in {config_path()}.')

    @field_validator("builds", mode="before")
    @classmethod
    def _name_builds(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        named: dict[str, Any] = {}
        for written, table in tables.items():
            # TOML reads [builds.0.20] as the table 20 in the table 0.
            for part in table if isinstance(table, dict) else ():
                if part[:1].isdigit():
                    raise ValueError(f'put the id in quotes, as in [builds."{written}.{part}"]')
            name = canonical_id(written)
            if not re.fullmatch(BUILD_ID_PATTERN, name) or name.lower() == "all" or ".." in name:
                raise ValueError(f"'{written}' cannot name a build. Use letters, digits and . _ + -")
            if name in named:
                raise ValueError(f"{name} is given twice")
            named[name] = table
        return named


def config_path() -> Path:
    return Path(os.environ.get("TVM_MATRIX_CONFIG") or "matrix.toml").expanduser().absolute()


def read_config(**options: str | None) -> Config:
    """Returns the settings, with absolute paths. Options override variables, and variables the file."""
    path = config_path()
    config = read_table(path, Config) if path.exists() or os.environ.get("TVM_MATRIX_CONFIG") else Config()
    update = _paths_from(path.parent, config, "dockerfile", "context", "locks")
    update["builds"] = {name: _anchored(table, path.parent) for name, table in config.builds.items()}
    update["conda_channel"] = _channel(config.conda_channel, path.parent)
    for name, check in (("registry", repository_in), ("base_image", check_image_name)):
        variable = f"TVM_MATRIX_{name.upper()}"
        if value := options.get(name) or os.environ.get(variable):
            try:
                update[name] = check(value)
            except ValueError as error:
                place = f"--{name.replace('_', '-')}" if options.get(name) else variable
                raise BadInput(f"{place}: {error}") from None
    return config.model_copy(update=update)


def _anchored(table: BuildTable, folder: Path) -> BuildTable:
    update = _paths_from(folder, table, "dockerfile", "context", "install")
    if table.install and len(table.install.parts) == 1 and (found := shutil.which(table.install)):
        update["install"] = Path(found)
    if table.wheels:
        update["wheels"] = tuple(
            _place(wheel, folder) if wheel.endswith(".whl") else wheel for wheel in table.wheels
        )
    if table.find_links:
        update["find_links"] = tuple(_place(link, folder) for link in table.find_links)
    if table.channels:
        update["channels"] = tuple(_channel(channel, folder) for channel in table.channels)
    return table.model_copy(update=update)


def _paths_from(folder: Path, table: Table, *names: str) -> dict[str, Any]:
    paths = {name: getattr(table, name) for name in names}
    return {name: folder / os.path.expanduser(path) for name, path in paths.items() if path}


def _place(text: str, folder: Path) -> str:
    return text if "://" in text else os.path.normpath(folder / os.path.expanduser(text))


def _channel(text: str, folder: Path) -> str:
    return Path(_place(text, folder)).as_uri() if text.startswith((".", "/", "~")) else text
