"""This module reads the history of the user's git checkout, and checks commits out in a clone of it."""

import os
import subprocess
from pathlib import Path

from tvm_matrix.errors import BadInput


class Checkout:
    """This reads the user's checkout, and never writes to it."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadInput(f"--repo: {folder} {'is not a folder' if folder.exists() else 'does not exist'}")
        bare = _git(folder, "rev-parse", "--is-bare-repository") == "true"
        self.root = Path(_git(folder, "rev-parse", "--absolute-git-dir" if bare else "--show-toplevel"))

    def resolve(self, option: str, ref: str) -> str:
        try:
            return _git(self.root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except BadInput:
            raise BadInput(f"{option}: {self.root} has no commit, tag or branch '{ref}'") from None

    def merge_base(self, one: str, other: str) -> str:
        try:
            return _git(self.root, "merge-base", one, other)
        except BadInput:
            raise BadInput("--old and --new share no history. If the clone is shallow, deepen it.") from None

    def chain(self, base: str, tip: str) -> list[str]:
        """Returns the commits from `base` to `tip`, each a parent of the next. First parents win."""
        listed = _git(self.root, "rev-list", "--ancestry-path", "--parents", f"{base}..{tip}")
        parents = {commit: rest for commit, *rest in map(str.split, listed.splitlines())}
        commits = [tip]
        while commits[-1] != base:
            commits.append(next(p for p in parents[commits[-1]] if p in parents or p == base))
        return commits[::-1]

    def build_id(self, commit: str) -> str:
        """Begins with the commit's depth, so that ids sort by age."""
        return f"{int(_git(self.root, 'rev-list', '--count', commit)):05d}-{commit[:10]}"

    def title(self, commit: str) -> str:
        subject = _git(self.root, "log", "-1", "--no-show-signature", "--format=%s", commit)
        return f"{commit[:10]} ({subject})"

    def parents(self, commit: str) -> list[str]:
        return _git(self.root, "rev-parse", f"{commit}^@").split()

    def check_out(self, commit: str, clone: Path) -> None:
        """Ignored files stay, so that builds are incremental."""
        if not (clone / ".git" / "HEAD").exists():
            _git(clone.parent, "clone", "--quiet", "--shared", "--no-checkout", str(self.root), str(clone))
        # An interrupted checkout leaves its lock.
        (clone / ".git" / "index.lock").unlink(missing_ok=True)
        _git(clone, "checkout", "--quiet", "--force", "--detach", commit)
        _git(clone, "clean", "--quiet", "--force", "-d")


def outside_git() -> dict[str, str]:
    """Returns the environment, less what points git at the user's repository, as it does inside a hook."""
    pointers = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
    return {name: value for name, value in os.environ.items() if name not in pointers}


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env=outside_git(),
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise BadInput(f"Bisecting commits needs git: {error.strerror}") from error
    if done.returncode:
        raise BadInput(f"{folder}: git {arguments[0]}: {done.stderr.strip()}")
    return done.stdout.strip()
