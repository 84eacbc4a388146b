"""Adapts a chat model with LoRA. The loss covers the rewrite alone, and never the prompt."""

import math
import os
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from . import Refusal
from .binary import Line
from .score import accepted

RANK = 16


@dataclass
class Example:
    prompt: list[int]
    completion: list[int]


def tokenise(tokenizer: Any, line: Line) -> Example:
    """Puts a pair into the model's chat template, as a server will."""
    messages = [{"role": "system", "content": line["system"]}, {"role": "user", "content": line["draft"]}]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return Example(
        tokenizer.encode(prompt, add_special_tokens=False),
        [*tokenizer.encode(line["rewrite"], add_special_tokens=False), tokenizer.eos_token_id],
    )


def completion_loss(model: nn.Module, examples: Sequence[Example]) -> Tensor:
    """Returns the mean loss over the completions' tokens.

    The instructions are much of each example, so a batch is one sequence that holds them once.
    Each example sees them and itself, at the positions that it would have alone.
    """
    tokens = list(os.path.commonprefix([example.prompt[:-1] for example in examples]))
    shared = len(tokens)
    owners, positions = [0] * shared, list(range(shared))
    scored: list[int] = []
    for owner, example in enumerate(examples, 1):
        own = example.prompt[shared:] + example.completion
        tokens += own
        owners += [owner] * len(own)
        positions += range(shared, shared + len(own))
        scored += range(len(tokens) - len(example.completion), len(tokens))
    device = next(model.parameters()).device
    ids, owned, places, targets = (torch.tensor(x, device=device) for x in (tokens, owners, positions, scored))
    sees = ((owned == 0) | (owned == owned[:, None])).tril()
    output = model(
        input_ids=ids[None],
        position_ids=places[None],
        attention_mask=sees[None, None],
        logits_to_keep=targets - 1,
        use_cache=False,
    )
    return nn.functional.cross_entropy(output.logits[0].float(), ids[targets])


def fit(base: str, lines: Sequence[Line], out: Path, epochs: int, batch: int, rate: float, seed: int) -> list[float]:
    """Trains on the lines that the guard passed, writes the adapter after each epoch, and returns each epoch's loss."""
    if not (pairs := accepted(lines)):
        raise Refusal("the guard passed none of the teacher's rewrites; use a stronger teacher")
    torch.manual_seed(seed)
    tokenizer, cuda = AutoTokenizer.from_pretrained(base), torch.cuda.is_available()
    # The mask of completion_loss is boolean, which this kind of attention takes.
    frozen: Any = AutoModelForCausalLM.from_pretrained(
        base, dtype=torch.bfloat16 if cuda else torch.float32, attn_implementation="sdpa"
    )
    lora = LoraConfig(task_type="CAUSAL_LM", r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    model = get_peft_model(frozen.to("cuda" if cuda else "cpu"), lora).train()
    examples, shuffler = [tokenise(tokenizer, pair) for pair in pairs], random.Random(seed)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer, steps = torch.optim.AdamW(weights, rate, weight_decay=0), math.ceil(len(examples) / batch)
    schedule = get_linear_schedule_with_warmup(optimizer, epochs * steps // 20, epochs * steps)
    losses = [0.0] * epochs
    for epoch in range(epochs):
        shuffler.shuffle(examples)
        for step, some in enumerate(batched(examples, batch), 1):
            loss = completion_loss(model, some)
            loss.backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses[epoch] += loss.item() / steps
            print(f"epoch {epoch + 1}/{epochs}, step {step}/{steps}: loss {loss.item():.3f}", file=sys.stderr)
        model.save_pretrained(str(out))
    return losses
