use clap_complete::Shell as Generator;
use serde_json::json;

use super::{Cli, Exit, Output};
use crate::error::Result;

/// clap's bash script cannot tell a hyphen in the program's name from a subcommand, so it is made under this name.
const BASH_NAME: &str = "gitteams";
/// Git's own completion calls `_git_teams`. That of zsh finds `_git-teams` by itself.
const BASH_AFTER_GIT: &str = r#"
complete -r gitteams
complete -F _gitteams -o bashdefault -o default git-teams

_git_teams() {
    local at=${__git_cmd_idx:-1}
    local COMP_WORDS=(git-teams "${words[@]:at+1}") COMP_CWORD=$((cword - at))
    _gitteams git-teams "$cur" "$prev"
    compopt +o nospace
}
"#;
/// Fish 3.6 does not link `git teams` to `git-teams` by itself, which is also why the script belongs in conf.d.
const FISH_AFTER_GIT: &str =
    "complete -c git -f -n '__fish_git_using_command teams' -a '(__fish_git_complete_custom_command teams)'";

/// Print a script that completes commands and options, also after `git teams`
#[derive(clap::Args)]
#[command(after_long_help = "\
Save it where your shell looks:
  git teams completions bash > ~/.local/share/bash-completion/completions/git-teams
  git teams completions zsh > ~/.zfunc/_git-teams        (a folder in your fpath)
  git teams completions fish > ~/.config/fish/conf.d/git-teams.fish")]
pub struct Args {
    /// The shell to write for
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (generator, name, tail) = match args.shell {
        Shell::Bash => (Generator::Bash, BASH_NAME, BASH_AFTER_GIT),
        Shell::Zsh => (Generator::Zsh, "git-teams", ""),
        Shell::Fish => (Generator::Fish, "git-teams", FISH_AFTER_GIT),
    };
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut Cli::public().name(name), name, &mut script);
    let script = String::from_utf8_lossy(&script).into_owned() + tail;
    out.result(&json!({ "script": script }), || script.clone());
    Ok(Exit::Done)
}
