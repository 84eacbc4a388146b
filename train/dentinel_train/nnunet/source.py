"""Finds a trained model in a folder, a zip or at a URL."""

import hashlib
import http.client
import shutil
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from . import Refused

# A zip is read where it lies, so nothing in it can name a place to write to.
type Place = Path | zipfile.Path


@contextmanager
def opened(source: str, sha256: str | None) -> Iterator[Place]:
    """Yields the top of a source. A zip must match its checksum, if one is given."""
    with ExitStack() as stack:
        path = Path(source)
        if source.startswith(("https://", "http://")):
            path = Path(stack.enter_context(TemporaryDirectory())) / "model.zip"
            download(source, path)
        if path.is_dir():
            yield path
            return
        if not path.exists():
            raise Refused(f"{source} does not exist; give a folder, a zip or a URL")
        with path.open("rb") as file:
            if sha256 and (found := hashlib.file_digest(file, "sha256").hexdigest()) != sha256.lower():
                raise Refused(f"{source} has the SHA-256 {found}, not {sha256}; fetch it again, or give --sha256")
        try:
            yield zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
        except zipfile.BadZipFile as error:
            raise Refused(f"{source} is neither a folder nor a whole zip ({error})") from error


def download(url: str, path: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=60) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Refused(f"cannot download {url} ({error}); fetch it another way and give the zip") from error


def find_model(top: Place, wanted: str) -> Place:
    """Returns the one model folder whose name ends as wanted."""
    models = list(model_folders(top))
    if not models:
        raise Refused("the source has no folder with plans.json and dataset.json, so it is no nnU-Net v2 model")
    chosen = [model for model in models if model.name.endswith(wanted) or model is top]
    if len(chosen) != 1:
        names = ", ".join(model.name for model in models)
        raise Refused(f"the source holds {names}; choose one with --model")
    return chosen[0]


def model_folders(folder: Place, depth: int = 4) -> Iterator[Place]:
    if (folder / "plans.json").is_file() and (folder / "dataset.json").is_file():
        yield folder
    elif depth > 0:
        for child in folder.iterdir():
            if child.is_dir():
                yield from model_folders(child, depth - 1)


def find_checkpoints(model: Place, folds: list[str] | None, name: str) -> list[Place]:
    """Returns the checkpoint of each fold. The default is one fold: 'all', or else the first."""
    trained = {
        child.name.removeprefix("fold_"): child / name
        for child in model.iterdir()
        if child.name.startswith("fold_") and (child / name).is_file()
    }
    if not trained:
        raise Refused(f"no fold of the model holds {name}; name another file with --checkpoint")
    folds = folds or ["all" if "all" in trained else min(trained)]
    if not set(folds) <= set(trained):
        raise Refused(f"the model's folds are {' '.join(sorted(trained))}; give --folds from those")
    return [trained[fold] for fold in folds]
