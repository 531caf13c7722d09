"""Runs a GitHub Actions workflow here: its commands as they are, and stand-ins for its actions."""

import fnmatch
import json
import re
import shutil
import subprocess

import yaml

from tests.support import COMMAND, ROOT, environment
from tvm_matrix.files import cache_folder

WORKFLOWS = ROOT / ".github/workflows"


def read_workflow(name):
    return yaml.safe_load((WORKFLOWS / name).read_text())


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@invalid"
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )


def _look_up(value, path):
    for name in path.split("."):
        value = value.get(name, "") if isinstance(value, dict) else ""
    return value


def evaluate(expression, context):
    """The part of the expression language that the workflow uses."""

    def translate(token):
        text = token[0]
        if text[0] == "'" or text in ("!=", "hashFiles", "fromJSON", "cancelled"):
            return text
        if text[0] == ".":
            return f"[{text[1:]!r}]"
        return {"&&": " and ", "||": " or ", "!": " not "}.get(text) or f"look_up({text!r})"

    names = {
        "look_up": lambda path: _look_up(context, path),
        "hashFiles": lambda pattern: "hash" * any(context["workspace"].glob(pattern)),
        "fromJSON": json.loads,
        "cancelled": lambda: False,
    }
    source = re.sub(r"'[^']*'|&&|\|\||!=?|\.?[A-Za-z_][\w.-]*", translate, expression)
    return eval(source.strip(), names)


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), str(text))


def _unwrapped(text):
    return text.strip().removeprefix("${{").removesuffix("}}")


def _wanted(item, context, all_well):
    condition = _unwrapped(item.get("if", ""))
    return (all_well or "cancelled()" in condition) and (not condition or evaluate(condition, context))


class WorkflowRun:
    """Each job starts in an empty workspace, as on a new machine. `lose` picks jobs whose runner dies."""

    def __init__(self, name, folder, origin, variables, lose=lambda job: False, **env):
        self.workflow, self.origin, self.lose = read_workflow(name), origin, lose
        self.folder, self.workspace = folder, folder.parent / "workspace"
        self.artifacts, self.summary, self.pages = (
            folder / "artifacts",
            folder / "summary.md",
            folder / "pages",
        )
        self.artifacts.mkdir(parents=True)
        launcher = folder / "tvm-matrix"
        launcher.write_text(f'#!/bin/sh\nexec {" ".join(COMMAND)} "$@"\n')
        launcher.chmod(0o755)
        # The builds stay in this machine's cache, which also stands in for actions/cache.
        self.env = environment(**env, TVM_MATRIX_CACHE=cache_folder(), GITHUB_STEP_SUMMARY=self.summary)
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"
        self.needs, self.log, self.attempt = {}, "", 1
        self.context = {
            "vars": variables,
            "needs": self.needs,
            "github": {"event_name": "schedule", "workspace": str(self.workspace)},
            "runner": {"temp": str(folder)},
            "workspace": self.workspace,
        }
        for key, job in self.workflow["jobs"].items():
            self.needs[key] = self._job(job)

    def rerun(self, *jobs):
        """Runs these jobs again as a further attempt, which finds the artifacts of the earlier ones."""
        self.attempt += 1
        for key in jobs:
            self.needs[key] = self._job(self.workflow["jobs"][key])

    @property
    def results(self):
        return {name: job["result"] for name, job in self.needs.items()}

    def _job(self, job):
        needed = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
        if not _wanted(job, self.context, all(self.needs[name]["result"] == "success" for name in needed)):
            return {"result": "skipped"}
        include = _look_up(job, "strategy.matrix.include")
        ends = [
            {"result": "failure"} if entry and self.lose(entry) else self._steps(job, entry)
            for entry in (evaluate(_unwrapped(include), self.context) if include else [{}])
        ]
        return min(ends, key=lambda end: end["result"])

    def _steps(self, job, entry):
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.workspace.mkdir()
        context = {**self.context, "matrix": entry, "steps": {}}
        all_well = True
        for step in job["steps"]:
            written = {**self.workflow["env"], **job.get("env", {}), **step.get("env", {})}
            context["env"] = {name: expand(value, context) for name, value in written.items()}
            end = {"outcome": "skipped"}
            # The code under test takes the place of the installed package.
            if step.get("id") != "install" and _wanted(step, context, all_well):
                outputs = self._shell(step, context) if "run" in step else self._action(step, context)
                end = {"outcome": "failure" if outputs is None else "success", "outputs": outputs}
                all_well &= outputs is not None or step.get("continue-on-error", False)
            context["steps"][step.get("id")] = end
        outputs = {name: expand(value, context) for name, value in job.get("outputs", {}).items()}
        return {"result": "success" if all_well else "failure", "outputs": outputs}

    def _shell(self, step, context):
        file = self.folder / "output"
        file.write_text("")
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace,
            env={
                **self.env,
                **context["env"],
                "TVM_MATRIX_CACHE": str(cache_folder()),
                "GITHUB_OUTPUT": str(file),
                "GITHUB_RUN_ATTEMPT": str(self.attempt),
            },
            capture_output=True,
            text=True,
        )
        self.log += f"$ {step['run']}\n{done.stdout}{done.stderr}"
        return None if done.returncode else dict(line.split("=", 1) for line in file.read_text().splitlines())

    def _action(self, step, context):
        given = {name: expand(value, context) for name, value in step.get("with", {}).items()}
        path = self.workspace / given.get("path", "")
        visible = {"ignore": shutil.ignore_patterns(".*"), "dirs_exist_ok": True}
        match step["uses"].removeprefix("actions/").partition("@")[0]:
            case "checkout":
                if git(
                    self.folder, "clone", "--branch", given.get("ref", "main"), self.origin, path
                ).returncode:
                    return None
                return {"commit": git(path, "rev-parse", "HEAD").stdout.strip()}
            case "upload-artifact" | "upload-pages-artifact" if path.exists():
                artifact = self.artifacts / given.get("name", "github-pages")
                if artifact.exists() and given.get("overwrite") != "True":
                    return None
                shutil.rmtree(artifact, ignore_errors=True)
                shutil.copytree(path, artifact, **visible)
            case "download-artifact":
                assert "name" in given or given["merge-multiple"] == "True"
                for artifact in self.artifacts.iterdir():
                    if fnmatch.fnmatch(artifact.name, given.get("name") or given["pattern"]):
                        shutil.copytree(artifact, path, **visible)
            case "deploy-pages":
                shutil.rmtree(self.pages, ignore_errors=True)
                shutil.copytree(self.artifacts / given.get("artifact_name", "github-pages"), self.pages)
            case other:
                assert other in ("setup-python", "cache", "upload-artifact"), other
        return {}
