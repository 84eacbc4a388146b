"""Writes a model bundle: ONNX files, and a manifest that pins them."""

import hashlib
import json
from pathlib import Path
from typing import Any

FORMAT = 1


def write(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    """Writes the files, and last the manifest with their checksums."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    text = json.dumps({"format": FORMAT, **manifest, "sha256": checksums}, indent=2)
    (folder / "manifest.json").write_text(text + "\n")
