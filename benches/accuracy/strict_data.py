"""Parse every JSON, YAML and TOML file below the current folder, and fail on a repeated key."""

import tomllib
from pathlib import Path

import json5
from ruamel.yaml import YAML

for path in Path().rglob("*"):
    if path.suffix == ".json":
        json5.loads(path.read_text(), allow_duplicate_keys=False)
    elif path.suffix in {".yaml", ".yml"}:
        list(YAML(typ="safe").load_all(path.read_text()))
    elif path.suffix == ".toml":
        tomllib.loads(path.read_text())
