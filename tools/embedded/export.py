"""Writes a trained network and its tokenizer as a GGUF file."""

import json
from pathlib import Path

import gguf
import torch
from tokenizers import Tokenizer

from tools.embedded import network as net

CONTEXT_LENGTH = 262_144
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def tensors(network: net.Network) -> dict[str, torch.Tensor]:
    """Returns the weights under their GGUF names."""
    mtp = f"blk.{net.LAYERS}"
    named = {
        "output_norm.weight": torch.ones(net.WIDTH),
        f"{mtp}.nextn.shared_head_norm.weight": torch.ones(net.WIDTH),
    }
    for name, weight in network.state_dict().items():
        owner, _, leaf = name.rpartition(".")
        if leaf == "taps":
            named[f"{owner}.ssm_conv1d.weight"] = weight.T.contiguous()
        elif leaf == "log_rate":
            named[f"{owner}.ssm_a"] = -weight.exp()
        elif leaf == "step_bias":
            named[f"{owner}.ssm_dt.bias"] = weight
        elif owner in ("enorm", "hnorm", "eh_proj"):
            named[f"{mtp}.nextn.{name}"] = weight
        else:
            named[name.replace("mtp.", mtp + ".")] = weight
    return named


def write(path: Path, network: net.Network, tokenizer: Tokenizer) -> None:
    """Writes the model with its matrices in Q8_0."""
    writer = gguf.GGUFWriter(path, "qwen35")
    writer.add_name("decodebench-4m")
    writer.add_license("apache-2.0")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    sizes = {
        "context_length": CONTEXT_LENGTH,
        "block_count": net.LAYERS + 1,
        "nextn_predict_layers": 1,
        "full_attention_interval": net.LAYERS,
        "embedding_length": net.WIDTH,
        "feed_forward_length": net.FEED_FORWARD,
        "attention.head_count": net.HEADS,
        "attention.head_count_kv": net.KV_HEADS,
        "attention.key_length": net.HEAD_SIZE,
        "attention.value_length": net.HEAD_SIZE,
        "rope.dimension_count": net.ROTARY,
        "ssm.conv_kernel": net.CONV_KERNEL,
        "ssm.state_size": net.STATE_SIZE,
        "ssm.group_count": net.KEY_HEADS,
        "ssm.time_step_rank": net.VALUE_HEADS,
        "ssm.inner_size": net.VALUE_HEADS * net.STATE_SIZE,
    }
    for key, size in sizes.items():
        writer.add_uint32(f"qwen35.{key}", size)
    writer.add_layer_norm_rms_eps(net.EPSILON)
    writer.add_rope_freq_base(net.ROPE_BASE)
    writer.add_rope_dimension_sections([3, 3, 2, 0])

    model = json.loads(tokenizer.to_str())["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in SPECIAL_TOKENS else kinds.NORMAL for t in tokens])
    writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    writer.add_bos_token_id(tokens.index("<|endoftext|>"))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    writer.add_chat_template(CHAT_TEMPLATE)

    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for name, weight in tensors(network).items():
        if weight.dim() == 2 and "conv1d" not in name:
            writer.add_tensor(name, gguf.quantize(weight.numpy(), q8_0), raw_dtype=q8_0)
        else:
            writer.add_tensor(name, weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
