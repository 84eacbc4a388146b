"""Writes a model bundle: ONNX files, and a manifest that pins them."""

import hashlib
import json
from pathlib import Path
from typing import Any

FORMAT = 1
# Every bundle states the canals' courses, and one course rules out the other.
COURSES = [f"{side}_IAC_predominantly_{way}" for side in ("left", "right") for way in ("lingual", "buccal")]


def write(folder: Path, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
    """Writes the files, and last the manifest with their checksums."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    text = json.dumps({"format": FORMAT, **manifest, "sha256": checksums}, indent=2)
    (folder / "manifest.json").write_text(text + "\n")
