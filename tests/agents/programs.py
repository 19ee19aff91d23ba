"""How each real agent is pointed at the scripted model, with its telemetry and update checks off."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from model_server import Step, ToolCall

Environment = dict[str, str]
KEY = "not-a-real-key"


@dataclass
class Program:
    name: str
    model: str
    # Writes its settings under a home folder, for a model at this address.
    configure: Callable[[Path, str], Environment]
    # The variable that signs it in.
    key: str
    write: Callable[[str, str], Step]
    shell: Callable[[str], Step]


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def claude(_home: Path, url: str) -> Environment:
    off = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    ]
    return {"ANTHROPIC_BASE_URL": url} | dict.fromkeys(off, "1")


def codex(home: Path, url: str) -> Environment:
    settings = f"""
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false }}
        [model_providers.scripted]
        name = "scripted"
        base_url = "{url}/v1"
        env_key = "SCRIPTED_API_KEY"
    """
    put(home / ".codex/config.toml", settings)
    return {}


def gemini(home: Path, url: str) -> Environment:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    put(home / ".gemini/settings.json", json.dumps(settings))
    return {"GOOGLE_GEMINI_BASE_URL": url}


def aider(home: Path, url: str) -> Environment:
    # Without a fresh copy of this list, aider downloads one.
    put(home / ".aider/caches/model_prices_and_context_window.json", json.dumps({"scripted": {}}))
    off = {"AIDER_ANALYTICS": "false", "AIDER_CHECK_UPDATE": "false", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return {"ANTHROPIC_API_BASE": url, "AIDER_EDIT_FORMAT": "diff"} | off


def opencode(home: Path, url: str) -> Environment:
    provider = {"options": {"baseURL": f"{url}/v1"}, "models": {"scripted": {}}}
    settings = {"autoupdate": False, "share": "disabled", "provider": {"anthropic": provider}}
    put(home / ".config/opencode/opencode.json", json.dumps(settings))
    off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"]
    return {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}


PROGRAMS = [
    Program(
        "claude",
        "claude-sonnet-4-5",
        claude,
        "ANTHROPIC_API_KEY",
        lambda path, text: ToolCall("Write", {"file_path": path, "content": text}),
        lambda line: ToolCall("Bash", {"command": line}),
    ),
    Program(
        "codex",
        "scripted",
        codex,
        "SCRIPTED_API_KEY",
        lambda path, text: ToolCall("exec_command", {"cmd": f"cat > '{path}' <<'END'\n{text}END"}),
        lambda line: ToolCall("exec_command", {"cmd": line}),
    ),
    Program(
        "gemini",
        "gemini-2.5-flash",
        gemini,
        "GEMINI_API_KEY",
        lambda path, text: ToolCall("write_file", {"file_path": path, "content": text}),
        lambda line: ToolCall("run_shell_command", {"command": line}),
    ),
    Program(
        "aider",
        "anthropic/claude-sonnet-4-5",
        aider,
        "ANTHROPIC_API_KEY",
        lambda path, text: f"{path}\n```\n<<<<<<< SEARCH\n=======\n{text}>>>>>>> REPLACE\n```\nAll done.",
        lambda line: f"Run this:\n```bash\n{line}\n```",
    ),
    Program(
        "opencode",
        "anthropic/scripted",
        opencode,
        "ANTHROPIC_API_KEY",
        lambda path, text: ToolCall("write", {"filePath": path, "content": text}),
        lambda line: ToolCall("bash", {"command": line, "description": "Runs a command"}),
    ),
]
