#!/usr/bin/env python3
"""Make seeded pairs of edits to a repository, and have its compiler say which pairs break when merged.

OUT becomes a clone with branches `base`, `N/a` and `N/b`, and the verdicts in .git/pairs.json.
"""

import argparse
import itertools
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mutations
import mutations_python as python
import mutations_rust as rust
from additions import Addition, Copier
from edits import Change, Edit
from judges import Error, Judge
from mutations import COMMON, Mutation, Mutator, Site
from shell import commit, git, merge
from syntax import GRAMMARS, Project

MUTATORS: dict[str, list[Mutator]] = {
    "python": [
        *COMMON,
        mutations.move_file,
        mutations.add_optional_parameter,
        python.rename_keyword,
        python.make_async,
        python.move_function,
        python.move_with_import,
    ],
    "rust": [
        *COMMON,
        mutations.move_file,
        rust.make_parameter_optional,
        rust.make_result_optional,
        rust.add_field,
        rust.add_variant,
        rust.add_trait_method,
        rust.move_function,
        rust.move_with_glob,
    ],
    "typescript": [*COMMON, mutations.move_file, mutations.add_optional_parameter],
    "go": [*COMMON, mutations.add_optional_parameter],
}
MENDING_ROUNDS = 5
MOST_SITES = 80
#: For one mutation: this many copies of code that it mended, and as many of code that it left.
COPIES = 2


@dataclass(frozen=True)
class Pair:
    mutator: str
    name: str
    change: Change
    addition: Addition
    #: What the judge says of the merge; None if it is sound.
    error: str | None


def mend(judge: Judge, mutation: Mutation) -> tuple[Change, list[Site]] | None:
    """Make the mutation sound: switch the mending of the site nearest to each error, until none is left."""
    mended = set(mutation.sites if mutation.mend_all else [])
    tried: list[set[Site]] = []
    while len(tried) < MENDING_ROUNDS and mended not in tried:
        tried.append(set(mended))
        change = mutation.change.plus(edit for site in mended for edit in site.mend)
        errors = judge.errors(
            change, [*(edit.path for edit in change.edits), *(site.at.path for site in mutation.sites)]
        )
        if not errors:
            return change, [site for site in mutation.sites if site in mended]
        for site in {nearest(mutation.sites, error) for error in errors}:
            if site is None:
                return None
            mended ^= {site}
    return None


def nearest(sites: list[Site], error: Error) -> Site | None:
    here = [site for site in sites if site.mend and site.at.path == error.origin.path]
    site = min(here, key=lambda site: abs(site.at.start - error.origin.offset), default=None)
    return site if site and abs(site.at.start - error.origin.offset) < 300 else None


def sift(judge: Judge, change: Change, edits: list[Edit]) -> dict[Edit, str | None]:
    """Judge independent additions to a sound change in few runs. One with no clear verdict is left out.

    An error can hide others, so an addition is sound only once a run that holds it has none.
    """
    verdicts: dict[Edit, str | None] = {}
    while edits:
        errors = judge.errors(change.plus(edits), [edit.path for edit in edits])
        if not errors:
            return verdicts | dict.fromkeys(edits)
        inside = {error.origin.edit: error.message for error in reversed(errors)}
        failed = {edit: inside[edit] for edit in edits if edit in inside}
        if not failed:
            halves = (edits[::2], edits[1::2]) if len(edits) > 1 else ()
            return verdicts | {edit: said for half in halves for edit, said in sift(judge, change, half).items()}
        verdicts |= failed
        edits = [edit for edit in edits if edit not in failed]
    return verdicts


class Generator:
    def __init__(self, project: Project, judge: Judge, seed: int) -> None:
        self.project, self.judge = project, judge
        self.dice = random.Random(seed)
        self.copier = Copier(project, self.dice)

    def mutations(self) -> Iterator[tuple[str, Mutation]]:
        """Each kind in turn, on definitions taken at random from those with code to copy."""
        kinds = []
        for mutator in MUTATORS[self.project.language]:
            found = [(mutator.__name__, each) for each in mutator(self.project) if len(each.sites) <= MOST_SITES]
            self.dice.shuffle(found)
            kinds.append(filter(lambda each: self.additions(each[1], each[1].change, []), found))
        return (each for turn in itertools.zip_longest(*kinds) for each in turn if each)

    def additions(self, mutation: Mutation, change: Change, mended: list[Site]) -> list[Addition]:
        if mutation.use:
            addition = self.copier.beside(mutation.name.parent, mutation.use, change)
            return [addition] if addition else []
        additions: list[Addition] = []
        for sites in (mended, [site for site in mutation.sites if site not in mended]):
            copies = (self.copier.copy(site.at, change) for site in self.dice.sample(sites, len(sites)))
            additions += itertools.islice(filter(None, copies), COPIES)
        return additions

    def candidates(self) -> Iterator[Pair]:
        for mutator, mutation in self.mutations():
            if not (sound := mend(self.judge, mutation)):
                continue
            change, mended = sound
            additions = {addition.edit: addition for addition in self.additions(mutation, change, mended)}
            for edit, error in sift(self.judge, change, list(additions)).items():
                # A coroutine that nobody awaits is a bug even where its type does no harm.
                if error or mutator != "make_async":
                    yield Pair(mutator, mutation.name.text.decode(), change, additions[edit], error)

    def confirmed(self, pairs: list[Pair]) -> list[Pair]:
        """Those whose addition is sound alone and, if the merge is too, whose use the judge really checks."""
        alone = sift(self.judge, Change(), [pair.addition.edit for pair in pairs])
        pairs = [pair for pair in pairs if alone.get(pair.addition.edit, "no verdict") is None]
        probes = [pair.addition.misspelt for pair in pairs if pair.addition.misspelt and not pair.error]
        seen = {edit for edit, error in sift(self.judge, Change(), probes).items() if error}
        return [pair for pair in pairs if pair.error or pair.addition.misspelt in seen]

    def pairs(self) -> Iterator[Pair]:
        candidates = self.candidates()
        while batch := list(itertools.islice(candidates, 12)):
            yield from self.confirmed(batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=MUTATORS)
    parser.add_argument("repository", help="a path or URL; its HEAD is the base")
    parser.add_argument("out", type=Path)
    parser.add_argument("--paths", nargs="+", default=[], help="edit only these pathspecs: what the compiler checks")
    parser.add_argument("--pairs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    out: Path = options.out.resolve()
    git(Path(), "clone", "-q", options.repository, out)
    git(out, "checkout", "-qB", "base")
    paths = git(out, "ls-files", "-z", "--", *options.paths).split("\0")
    base = {path: (out / path).read_bytes() for path in paths if path.endswith(GRAMMARS[options.language][0])}
    judge = Judge(out, options.language, base)
    manifest: list[dict[str, object]] = []
    for pair in Generator(Project(options.language, base), judge, options.seed).pairs():
        number, edit = len(manifest) + 1, pair.addition.edit
        commit(out, f"{number}/a", "refs/heads/base", base, pair.change.apply(base))
        commit(out, f"{number}/b", "refs/heads/base", base, Change((edit,)).apply(base))
        if merge(out, f"{number}/a", f"{number}/b"):
            facts = {"number": number, "language": options.language, "mutation": pair.mutator, "name": pair.name}
            file = pair.change.moves.get(edit.path, edit.path)
            manifest.append({**facts, "copy": pair.addition.form, "file": file, "error": pair.error})
            (out / ".git" / "pairs.json").write_text(json.dumps(manifest, indent=1))
        if len(manifest) == options.pairs:
            break
    git(out, "reset", "-q", "--hard")
    git(out, "clean", "-qf")
    broken = sum(bool(pair["error"]) for pair in manifest)
    print(f"{out}: {broken} broken and {len(manifest) - broken} sound pairs, from {judge.runs} runs of the judge")


if __name__ == "__main__":
    main()
