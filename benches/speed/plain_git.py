"""The same jobs as a careful script would do them with git alone."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from project import Project, Scopes

WORKERS = 4


def run(project: Project, scopes: Scopes) -> None:
    """A worktree for each member, four at a time, and then a merge for each."""
    folders = {name: project.scratch / "worktrees" / name for name in scopes}

    def work(name: str) -> None:
        project.watch.call(folders[name], "git", "reset", "-q", "--hard")
        project.append(folders[name], name, scopes[name])
        project.watch.call(folders[name], "git", "commit", "-qam", name)
        project.watch.call(project.top, "rm", "-rf", folders[name])

    for name, folder in folders.items():
        project.git("worktree", "add", "-q", "--no-checkout", "-b", name, folder, "main")
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, scopes))
    project.git("worktree", "prune")
    for name in scopes:
        project.git("merge", "-q", "--no-ff", "--no-edit", name)


def merge_in_memory(project: Project, branches: list[str]) -> str:
    """Returns the merged tree. It checks nothing but the text."""
    head = "main"
    for branch in branches:
        tree = project.git("merge-tree", "--write-tree", head, branch)
        head = project.git("commit-tree", "-m", branch, "-p", head, "-p", branch, tree)
    return tree


def status(project: Project, worktrees: list[Path]) -> None:
    for worktree in worktrees:
        project.watch.call(worktree, "git", "--no-optional-locks", "status", "--porcelain")
