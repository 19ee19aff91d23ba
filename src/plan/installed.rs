//! Whether this machine has the agents that a plan names.

use super::model::{Agent, Program};
use crate::error::{Error, Result};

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
