"""Writes SmolLM2-135M-Instruct (Hugging Face, Apache-2.0) as an F16 GGUF for the tests.

Usage: python -m tools.convert_published OUT.gguf
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
from huggingface_hub import hf_hub_download
from safetensors import deserialize

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def download(name: str) -> bytes:
    return Path(hf_hub_download(REPOSITORY, name, revision=REVISION)).read_bytes()


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    tokenizer = json.loads(download("tokenizer.json"))
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    added = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in added else kinds.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(download("tokenizer_config.json"))["chat_template"])


def pair_neighbours(weight: npt.NDArray[np.float32], head_size: int) -> npt.NDArray[np.float32]:
    """Reorders each head's rows: the checkpoint turns its two halves, and GGUF its neighbours."""
    rows = np.arange(len(weight))
    within = rows % head_size
    return weight[rows - within + within // 2 + within % 2 * (head_size // 2)]


def main(path: Path) -> None:
    config = json.loads(download("config.json"))
    writer = gguf.GGUFWriter(path, "llama")
    add_shape(writer, config)
    add_tokenizer(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, tensor in sorted(deserialize(download("model.safetensors"))):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None or tensor["dtype"] != "BF16":
            raise ValueError(f"{source} is not a known BF16 tensor")
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        weight = bits.view(np.float32).reshape(tensor["shape"])
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weight = pair_neighbours(weight, config["hidden_size"] // config["num_attention_heads"])
        writer.add_tensor(name, weight.astype(np.float16) if weight.ndim == 2 else weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
