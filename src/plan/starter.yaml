# `git teams plan` checks this file and shows what it would do. `git teams run` does it.

# Shown to every member and used in commit messages.
goal: Correct the spelling in comments

# For members with no `run`: claude, codex, gemini, aider, opencode, or manual for a person.
agent: @agent@

# Runs in each fresh worktree.
@setup@

# Must pass on the merged tree before it lands.
@verify@

# Land on a new branch, ready for a pull request, instead of the one that is checked out.
# into: spelling

fanout:
  max_workers: 4

members:
  - name: spelling
    instruction: Correct misspelt words in comments. Change no code.
    # What it may change: files, folders and globs; "!path" excludes.
    @scope@
    # Share the files among this many members.
    @split@
    # It is no failure to find nothing to change.
    require_diff: false

  # A codemod that starts from the others' merged work:
  # - name: format
  #   depends_on: [spelling]
  #   run: your-formatter {files}
