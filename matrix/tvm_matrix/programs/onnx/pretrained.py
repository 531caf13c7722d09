"""This module fetches a pretrained model by name, and checks it against its hash."""

from pathlib import Path

from tvm_matrix.errors import Broken
from tvm_matrix.files import cache_folder, sha256_of
from tvm_matrix.programs.case_file import DownloadTable


def fetch_model(download: DownloadTable) -> Path:
    from huggingface_hub import hf_hub_download

    name, wanted = f"{download.repo}/{download.file}", download.sha256.lower()
    folder = cache_folder() / "models" / wanted
    path = folder / download.file
    if path.exists() and sha256_of(path) == wanted:
        return path
    try:
        path = Path(hf_hub_download(download.repo, download.file, local_dir=folder, force_download=True))
    except Exception as error:
        raise Broken(f"Could not download {name} from Hugging Face: {error}") from error
    if (found := sha256_of(path)) != wanted:
        path.unlink()
        raise Broken(f"{name} has the SHA-256 {found}, and the case asks for {wanted}.")
    return path
