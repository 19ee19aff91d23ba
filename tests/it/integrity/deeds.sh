# What `setup`, the members and the user do in a worktree. A deed may fail, as it might for an agent: the oracle looks
# only at what came of it.

. "$HOME/record.sh"

# Adds a line that occurs nowhere else, as a comment so that `conf.yml` still parses.
mark() { marks=$((marks + 1)) && echo "# MARK-$id-$marks" >>"$1"; }

# Setups

write_env() { echo KEY=HUSH-f81d4fae7dec11d0 >.env; }
fill_in_token() { sed -i 1s/none/HUSH-a76500a0c91e6bf6/ conf.yml; }
install_modules() { mkdir -p node_modules && echo module >node_modules/x; }
derive_lock() { cp manifest lock; }
make_file() { echo made by setup >made.txt; }

# Files

edit() { mark "$me/a.txt"; }
create() { mark "$me/new-$id-$marks.txt"; }
delete() { rm "$me/d.txt"; }
rename() { mv "$me/a.txt" "$me/renamed-$id-$marks.txt"; }
make_executable() { chmod +x "$me/b.txt"; }
edit_shared() { mark shared.txt; }
edit_old() { mark old.txt; }
edit_conf() { mark conf.yml; }
edit_made() { [ -e made.txt ] && mark made.txt; }
bump() { mark manifest; }
relock() { cp manifest lock && relocked=1; }
bump_and_relock() { bump && relock; }
rewrite_gitignore() { echo target/ >.gitignore; }
move_to_ignored() {
  # Once git has written the file anew, it cannot be told from a copy.
  [ -z "$rewrote" ] || flag doubtful
  mv "$me/c.txt" "$me/c.log"
}
write_ignored() { mark "$me/out.log"; }
exclude() { echo "/$me/hidden.txt" >>"$(git rev-parse --git-path info/exclude)" && mark "$me/hidden.txt"; }
litter() { echo chat >.aider.chat.history.md && echo backup >"$me/a.txt.orig"; }
stage_litter_by_name() { mark "$me/fixture.orig" && git add "$me/fixture.orig"; }
leak() { grep -hs HUSH .env local.env conf.yml >"$me/example"; }
leak_and_take_back() {
  leak
  git add "$me/example" && git commit -qm Example
  echo KEY= >"$me/example"
}
fail_once() { [ "$GIT_TEAMS_ATTEMPT" = 1 ] && status=1 && flag doubtful; }

# The index

add_all() { git add -A; }
force_add() { for path in .env local.env node_modules; do [ -e $path ] && git add -f $path; done; }
untrack() { git rm -q --cached "$me/b.txt"; }
chmod_in_index() { git update-index --chmod=+x "$me/d.txt"; }
assume_unchanged() { git update-index --assume-unchanged "$me/b.txt" && mark "$me/b.txt"; }
skip_worktree() { git update-index --skip-worktree "$me/b.txt" && mark "$me/b.txt"; }
sparse() { git sparse-checkout set "$me"; }

# History

commit() { git commit -qam "Work of $id"; }
commit_all() { git add -A && git commit -qm "Work of $id"; }
amend() {
  replaced=$(git rev-parse HEAD)
  git commit -qa --amend -m "Amended by $id" || return
  if [ "$replaced" = "${amended:-$start}" ]; then amended=$(git rev-parse HEAD); fi
}
checked_out() { files_from=$(git merge-base HEAD "$start"); }
new_branch() { git switch -qc "topic-$id"; }
older_commit() { rewrote=1 && git switch -q --detach "$start~" && checked_out; }
side_branch() { rewrote=1 && git switch -qc "side-$id" side && checked_out && flag doubtful; }
# Never onto the first commit, where an amend would leave no merge base.
reset() { rewrote=1 && git rev-parse -q --verify HEAD~2 && git reset -q "$1" HEAD~; }
reset_soft() { reset --soft; }
reset_mixed() { reset --mixed; }
reset_hard() { reset --hard && checked_out; }
# Only from a start on the base: a rebase of others' unlanded commits makes them nobody's.
catch_up() {
  git merge-base --is-ancestor "$start" main || return
  rewrote=1
  commit_all
  if git "$1" -q main; then caught_up=1; else git "$1" --abort; fi
}
rebase() { catch_up rebase; }
merge() { catch_up merge; }

# The stash

top_stash() { git rev-parse -q --verify refs/stash; }
stash() {
  rewrote=1
  below=$(top_stash)
  git stash -q
  top=$(top_stash)
  [ "$top" = "$below" ] || note stashed "$top" "$me" "$id"
}
pop() {
  top=$(top_stash) || return
  rewrote=1
  if ! grep -q "^stashed $top $me $id\$" "$HOME/notes"; then
    flag doubtful
    note touched "$top"
    grep -q "^stashed $top $me " "$HOME/notes" ||
      taken="$taken $(git stash show -p "$top" | sed -n 's/^+# MARK/MARK/p')"
  fi
  if git stash pop -q; then
    note popped "$top" "$me"
  elif [ -n "$(git ls-files -u)" ]; then
    git reset -q --hard
  fi
}
stash_and_pop() { stash && pop; }

# Whole attempts

member() {
  flock -s -w 100 "$HOME/gate" true
  begin "$GIT_TEAMS_MEMBER" "$GIT_TEAMS_ATTEMPT"
  for deed; do "$deed"; done
  record
  exit "${status:-0}"
}

conflicted() { grep -rl --exclude=.git '^=======' .; }
keep_both_sides() { sed -i -E '/^(<{7}|={7}|>{7})/d; /^\|{7}/d' "$1"; }

fix() {
  begin_on_baseline "$GIT_TEAMS_MEMBER" "$GIT_TEAMS_ATTEMPT"
  files=$(conflicted) || flag doubtful
  if [ -e "$HOME/afresh" ]; then
    git checkout -q -- . && git clean -fdq
    flag afresh doubtful
  fi
  for file in $files; do keep_both_sides "$file" && mark "$file"; done
  record
}

# resolve MEMBER STEP
resolve() {
  begin_on_baseline "$1" "resolved$2"
  # The work of a held dependency is in its start, and may yet be replaced.
  case $me in m?) precedes "$start" main || baseline=$start ;; esac
  for file in $(conflicted); do keep_both_sides "$file" && mark "$file"; done
  case $me in m?) create ;; esac
  rm -f "$me/example"
  record
}
