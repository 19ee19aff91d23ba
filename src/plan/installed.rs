//! Whether this machine has the agents and the launcher that a plan names.

use super::model::{Agent, Plan, Program};
use crate::error::{Error, Result};
use crate::git::Repo;

impl Program {
    pub fn is_installed(self) -> bool {
        which::which(self.name()).is_ok()
    }

    fn install_command(self) -> &'static str {
        match self {
            Self::Claude => "npm install -g @anthropic-ai/claude-code",
            Self::Codex => "npm install -g @openai/codex",
            Self::Gemini => "npm install -g @google/gemini-cli",
            Self::Aider => "pipx install aider-chat",
            Self::Opencode => "npm install -g opencode-ai",
        }
    }
}

impl Agent {
    pub fn require_installed(&self) -> Result<()> {
        match self {
            Self::Known { program, .. } if !program.is_installed() => {
                let error = Error::refused(format!("the agent {self} is not installed, or not on the PATH"));
                Err(error.hint(format!("install it with `{}`", program.install_command())))
            }
            _ => Ok(()),
        }
    }
}

/// A relative path means the user's copy, which need not be committed and which no member's edit can change.
pub fn find_launcher(repo: &Repo, plan: &mut Plan) -> Result<()> {
    let Some(program) = plan.fanout.launcher.first_mut() else { return Ok(()) };
    let top = repo.work_dir().unwrap_or(repo.common_dir());
    match which::which_in(&*program, std::env::var_os("PATH"), top) {
        Ok(path) => {
            if program.contains('/') {
                *program = path.display().to_string();
            }
            Ok(())
        }
        Err(_) => Err(Error::refused(format!("the launcher {program} is not installed, or not on the PATH"))),
    }
}
