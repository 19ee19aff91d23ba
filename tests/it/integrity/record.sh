# Asks git what an attempt's work is, without disturbing its worktree, and notes the answer for `oracle.rs`.

note() { echo "$@" >>"$HOME/notes"; }
flag() { flags="$flags $*"; }
has() { git cat-file -e "$1" 2>/dev/null; }
precedes() { git merge-base --is-ancestor "$1" "$2"; }
markers() { git grep -hoE 'MARK-[a-z0-9-]+|HUSH' "$1" || true; }
put() { git update-index --cacheinfo "100644,$2,$1"; }

# begin MEMBER ATTEMPT
begin() {
  me=$1 id=$1-$2 marks=0
  read -r start branch index <<END
$(git rev-parse HEAD --symbolic-full-name HEAD --git-path index | tr '\n' ' ')
END
  case $SETUP in *derive_lock*) git diff --quiet HEAD -- lock || setup_relocked=1 ;; esac
}

# `fix` and `resolve` start with the base merged in, so their whole tree is what should land.
begin_on_baseline() {
  begin "$@"
  baseline=$(git rev-parse main)
  flag whole
}

record() {
  (
    set -e
    # These commands are not the member's.
    unset GIT_TRACE2
    cp -p "$index" "$HOME/index-$id"
    export GIT_INDEX_FILE="$HOME/index-$id"
    git add -A --sparse
    add_what_git_would_drop
    find_base
    remove_what_is_not_work
    tree=$(git write-tree)
    found=$(markers "$tree")
    flag_what_is_not_its_own
    note_markers_outside_the_work
    move_onto_start
    note work "$me" "$base" "$tree" $flags $found
  )
  # As a condition, the subshell would ignore `set -e`.
  [ $? = 0 ] || note broken "$id"
}

add_what_git_would_drop() {
  for path in m?/out.log m?/hidden.txt; do
    if [ -e "$path" ]; then git add -f --sparse "$path"; fi
  done
  for path in m?/c.log; do
    # `fix` and `resolve` are given it as part of the earlier work.
    if [ -e "$path" ] && { [ -n "$baseline" ] || ! has ":${path%.log}.txt"; }; then git add -f --sparse "$path"; fi
  done
}

find_base() {
  if [ -n "$baseline" ]; then
    base=$baseline
  elif [ -n "$amended" ] && precedes "$amended" HEAD; then
    base=$(git merge-base HEAD main)
    precedes "$start" "$base" || base=$start
  elif [ -n "$rewrote" ]; then
    base=$(git merge-base HEAD "$start" main)
  else
    base=$start
  fi
}

remove_what_is_not_work() {
  git update-index --force-remove .env local.env node_modules/x made.txt .aider.chat.history.md \
    m0/a.txt.orig m1/a.txt.orig m2/a.txt.orig
  case $SETUP in *fill_in_token*)
    put conf.yml "$(git cat-file blob :conf.yml | sed '1s/HUSH.*/none/' | git hash-object -w --stdin)"
    ;;
  esac
  [ -n "$setup_relocked" ] || return 0
  if [ -n "$rewrote$baseline" ] || [ "$id" != "$me-1" ]; then
    # Whether git's writes are the member's, and whether setup now changes the base too, is left open.
    flag loose-lock doubtful
  elif [ -n "$relocked" ] || ! git diff --quiet "$start" HEAD -- lock; then
    return 0
  fi
  put lock "$(git rev-parse "$base:lock")"
}

flag_what_is_not_its_own() {
  case $found in *HUSH*) flag doubtful ;; esac
  [ -z "$baseline" ] || return 0
  # After an amend or a soft reset of the base's newer commit, the user's changes look like the member's.
  if [ -n "$caught_up" ] && ! precedes main "$start" && ! precedes main HEAD; then flag doubtful; fi
  case $found in *MARK-side*) if precedes side HEAD && ! has "$start:side.txt"; then flag foreign; fi ;; esac
  for marker in $taken; do
    if echo "$found" | grep -qx "$marker" && ! markers "$start" | grep -qx "$marker"; then flag foreign; fi
  done
}

# Edits that git is told to overlook, and commits on the member's branch after it has left it.
note_markers_outside_the_work() {
  note wrote $(grep -rhoE --exclude=.git 'MARK-[a-z0-9-]+' .)
  if [ -n "$rewrote" ] && ! precedes "$branch" HEAD; then
    note wrote $(markers "$branch")
  fi
}

# Work that was built on an older commit reverts nothing of the start.
move_onto_start() {
  if [ -n "$baseline" ] || [ "$base" = "$start" ] || precedes "$start" "$base"; then return; fi
  precedes "$start" main || flag doubtful
  if merged=$(git merge-tree --write-tree --merge-base "$base" "$start" "$tree"); then
    tree=$merged
  else
    # A soft reset leaves the files as they were, so this may land as a change to the commit that they came from.
    flag doubtful
    if merged=$(git merge-tree --write-tree --merge-base "${files_from:-$start}" "$start" "$tree"); then tree=$merged; fi
  fi
  base=$start
}
