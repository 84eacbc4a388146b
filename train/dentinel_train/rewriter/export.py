"""Merges an adapter into its base, and writes a Hugging Face folder for vLLM and a GGUF file for llama.cpp."""

from pathlib import Path
from typing import Any

import gguf
import torch
from peft import PeftConfig, PeftModel
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from . import Refusal

GGUF_FILE = "rewriter.gguf"

# For each model type and size of vocabulary: llama.cpp's architecture, and its name for how text is cut into words.
FAMILIES = {
    ("llama", 49152): (gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("qwen2", 151936): (gguf.MODEL_ARCH.QWEN2, "qwen2"),
    ("qwen2", 152064): (gguf.MODEL_ARCH.QWEN2, "qwen2"),
}


def export(source: str, out: Path) -> Path:
    """Exports an adapter's folder, or a model as it is. Returns the GGUF file."""
    adapted = Path(source, "adapter_config.json").exists()
    base = str(PeftConfig.from_pretrained(source).base_model_name_or_path) if adapted else source
    if out.exists() and any(out.iterdir()):
        raise Refusal(f"{out} is in use; give a new or empty folder")
    config, tokenizer = AutoConfig.from_pretrained(base), AutoTokenizer.from_pretrained(base)
    # The 8 bits of bfloat16 would round away much of what the adapter learned.
    model: Any = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float16)
    if adapted:
        model = PeftModel.from_pretrained(model, source).merge_and_unload()
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)
    family = FAMILIES.get((config.model_type, config.vocab_size))
    if not family or config.rope_parameters["rope_type"] != "default":
        raise Refusal(f"GGUF is written for Qwen2.5 and SmolLM2 only; give {out} to llama.cpp's convert_hf_to_gguf.py")
    architecture, splitter = family
    writer = gguf.GGUFWriter(out / GGUF_FILE, gguf.MODEL_ARCH_NAMES[architecture], use_temp_file=True)
    _add_sizes(writer, config)
    _add_vocabulary(writer, tokenizer, config.vocab_size, splitter)
    gguf.SpecialVocab(out, load_merges=True).add_to_gguf(writer, quiet=True)
    _add_weights(writer, model, architecture)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return out / GGUF_FILE


def _add_sizes(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_name("dentinel-rewriter")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: Any, size: int, splitter: str) -> None:
    tokens = [(f"[PAD{i}]", gguf.TokenType.UNUSED) for i in range(size)]
    for text, i in tokenizer.get_vocab().items():
        tokens[i] = text, gguf.TokenType.NORMAL
    for i, added in tokenizer.added_tokens_decoder.items():
        tokens[i] = added.content, gguf.TokenType.CONTROL if added.special else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])


def _add_weights(writer: gguf.GGUFWriter, model: Any, architecture: gguf.MODEL_ARCH) -> None:
    config = model.config
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    head = config.hidden_size // config.num_attention_heads
    for name, weight in model.named_parameters():  # a tied output layer comes once, as llama.cpp wants it
        values = weight.detach()
        if architecture == gguf.MODEL_ARCH.LLAMA and name.endswith(("q_proj.weight", "k_proj.weight")):
            # In this architecture llama.cpp rotates neighbouring features, where transformers rotates a head's halves.
            values = values.reshape(-1, 2, head // 2, config.hidden_size).transpose(1, 2).reshape(weight.shape)
        stored = values.float() if values.ndim == 1 else values
        writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight", ".bias"))), stored.numpy())
