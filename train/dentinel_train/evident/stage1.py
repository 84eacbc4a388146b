"""Trains the segmenter as nnU-Net does, and exports it as a bundle."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .. import bundle
from ..nnunet.labels import policy
from . import Refused
from .graph import to_onnx
from .profiles import Profile
from .toothfairy import CLASSES, GREY, TWINS, Scan
from .umamba import TOKEN_LEVELS, TokenEncoder, UMamba2

EPOCH_STEPS, BATCH, LEARNING_RATE = 250, 2, 1e-2


def cut(scan: Scan, patch: tuple[int, int, int], random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Returns a patch. One in three is centred on a class chosen at random, so that small ones are seen."""
    size, room = np.array(patch), np.array(scan.grey.shape) - patch
    start = random.integers(0, room.clip(0) + 1)
    if random.random() < 1 / 3:
        start = (np.array(np.unravel_index(random.choice(scan.landmarks), scan.grey.shape)) - size // 2).clip(0, room)
    box = tuple(slice(max(first, 0), max(first, 0) + length) for first, length in zip(start, size, strict=True))
    # The node, too, centres a scan that is smaller than the window.
    padding = [(lack // 2, lack - lack // 2) for lack in (-room).clip(0)]
    grey, classes = np.pad(scan.grey[box].astype(np.float32), padding), np.pad(scan.classes[box], padding)
    return torch.from_numpy(grey)[None], torch.from_numpy(classes)


def vary(grey: Tensor, classes: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Mirrors a patch with its labels' sides, turns and scales it, and changes its contrast and noise."""
    if random.random() < 0.5:
        grey, classes = grey.flip(-1), torch.from_numpy(TWINS).to(classes.device)[classes.flip(-1).long()]
    if random.random() < 0.3:
        spin = torch.from_numpy(random.uniform(-0.15, 0.15, (3, 3))).triu(1)
        half = torch.tensor(classes.shape[::-1]) / 2
        turn = torch.linalg.matrix_exp(spin - spin.T) * random.uniform(0.85, 1.15) * half / half[:, None]
        grid = functional.affine_grid(functional.pad(turn, (0, 1))[None].to(grey), [1, *grey.shape], False)
        grey = functional.grid_sample(grey[None], grid, align_corners=False)[0]
        classes = functional.grid_sample(classes[None, None].float(), grid, "nearest", align_corners=False)[0, 0]
    noise = random.uniform(0, 0.1) * torch.randn_like(grey)
    return grey * random.uniform(0.8, 1.2) + random.uniform(-0.15, 0.15) + noise, classes.long()


def dice_and_cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    chances, flat = logits.float().softmax(1), classes.flatten()
    right = chances.gather(1, classes[:, None]).flatten()
    overlap = chances.new_zeros(len(CLASSES)).index_add(0, flat, right)
    dice = (2 * overlap + 1e-5) / (chances.sum((0, 2, 3, 4)) + flat.bincount(minlength=len(CLASSES)) + 1e-5)
    return functional.cross_entropy(logits.float(), classes) + 1 - dice[1:].mean()


class Trainer:
    """Holds a run, which it saves after each epoch and takes up again."""

    def __init__(self, profile: Profile, checkpoint: Path, seed: int = 0, device: str = "cpu") -> None:
        torch.manual_seed(seed)
        self.profile, self.checkpoint, self.seed, self.device = profile, checkpoint, seed, device
        self.network = UMamba2(profile.segmenter, len(CLASSES)).to(device)
        self.optimiser = torch.optim.SGD(self.network.parameters(), 0, 0.99, weight_decay=3e-5, nesterov=True)
        self.step = 0
        if checkpoint.exists():
            saved = torch.load(checkpoint, device, weights_only=True)
            if saved["profile"] != repr(profile):
                raise Refused(f"{checkpoint} is of another profile; give another --run")
            self.network.load_state_dict(saved["network"])
            self.optimiser.load_state_dict(saved["optimiser"])
            self.step = saved["step"]

    def fit(self, scans: list[Scan], held_out: list[Scan], steps: int) -> None:
        while self.step < steps:
            loss = self.take_step(scans, steps)
            if self.step % EPOCH_STEPS == 0 or self.step == steps:
                self._save()
                dice = self.dice(held_out)
                print(f"step {self.step}/{steps}: loss {loss:.3f}, Dice on held-out patches {dice:.3f}", flush=True)

    def take_step(self, scans: list[Scan], steps: int, batch: int = BATCH) -> float:
        random = np.random.default_rng([self.seed, self.step])
        torch.manual_seed(int(random.integers(2**62)))
        patches = [cut(scans[i], self.profile.patch, random) for i in random.integers(len(scans), size=batch)]
        varied = [vary(grey.to(self.device), classes.to(self.device), random) for grey, classes in patches]
        grey, classes = (torch.stack(part) for part in zip(*varied, strict=True))
        losses = []
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device != "cpu"):
            # Deep supervision: each level counts half as much as the one above, and the lowest not at all.
            for level, features in enumerate(self.network.train().levels(grey)[:-1]):
                every = classes.shape[1] // features.shape[2]
                coarse = classes[:, every // 2 :: every, every // 2 :: every, every // 2 :: every]
                losses.append(dice_and_cross_entropy(self.network.heads[level](features), coarse) / 2 ** (level + 1))
        loss = torch.stack(losses).sum()
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - self.step / steps) ** 0.9
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 12)
        self.optimiser.step()
        self.step += 1
        return loss.item()

    @torch.no_grad()
    def dice(self, scans: list[Scan]) -> float:
        """Returns the mean over the classes present in one fixed patch of each scan."""
        overlap, made, wanted = counts = torch.zeros(3, len(CLASSES))
        random = np.random.default_rng(0)
        for grey, classes in (cut(scan, self.profile.patch, random) for scan in scans):
            said, true = self.network.eval()(grey[None].to(self.device)).argmax(1).flatten().cpu(), classes.flatten()
            counts += torch.stack([c.bincount(minlength=len(CLASSES)) for c in (said[said == true], said, true)])
        return (2 * overlap / (made + wanted))[1:][wanted[1:] > 0].mean().item()

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict(), "step": self.step}
        self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state | {"profile": repr(self.profile)}, unfinished := self.checkpoint.with_suffix(".part"))
        unfinished.replace(self.checkpoint)


def export(network: UMamba2, profile: Profile, folder: Path, texts: dict[str, str]) -> None:
    """Writes the segmenter, and the encoder that gives the branches their tokens."""
    network = network.cpu()
    features = [f"features_{level}" for level in TOKEN_LEVELS]
    files = {
        "segmenter.onnx": to_onnx(network, {"grey": torch.zeros(1, 1, *profile.patch)}, ["logits"]),
        "encoder.onnx": to_onnx(TokenEncoder(network), {"grey": torch.zeros(1, 1, 16, 16, 32)}, features, free=True),
    }
    segmenter = {
        "kind": "nnunet",
        "preprocessing": 1,
        "file": "segmenter.onnx",
        "encoder": "encoder.onnx",
        "orientation": "LPS",
        "spacing_mm": [profile.spacing_mm] * 3,
        "window": profile.patch[::-1],
        "normalisation": "ct",
        "grey": GREY,
        "interpolation": "linear",
        "classes": CLASSES,
    }
    bundle.write(folder, {**texts, **policy(CLASSES), "segmenter": segmenter}, files)
