"""Trains the embedded model: python -m tools.embedded.train OUT.gguf"""

import argparse
import math
import random
import time
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers
from torch import Tensor

from tools.embedded import corpus, export
from tools.embedded.network import VOCABULARY, Network

SEED = 1
# Each stage is (steps, windows per step, tokens per window). Short windows teach the language
# cheaply; long ones teach attention to stay sharp among many keys.
STAGES = [(1500, 8, 512), (400, 1, 4096), (36, 1, 16384)]
KIND_ORDER = ["code", "prose", "code", "tools", "prose", "code", "prose", "code"]
MTP_WEIGHT = 0.5
# The split that GGUF names "qwen2".
PRE_TOKENIZER = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def pieces(text: str) -> list[str]:
    """Splits text at paragraph ends into pieces small enough to tokenize in little memory."""
    blocks = text.split("\n\n")
    return ["\n\n".join(blocks[i : i + 50]) + "\n\n" for i in range(0, len(blocks), 50)]


def train_tokenizer(texts: dict[str, str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(PRE_TOKENIZER), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=export.SPECIAL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    sample = texts["code"][:5_000_000] + texts["prose"][:5_000_000] + texts["tools"][:1_000_000]
    tokenizer.train_from_iterator(pieces(sample), trainer)
    return tokenizer


def encode(tokenizer: Tokenizer, text: str) -> Tensor:
    return torch.cat([torch.tensor(tokenizer.encode(piece).ids) for piece in pieces(text)])


def positions(length: int, chooser: random.Random) -> Tensor:
    """Numbers a window, half the time with a gap, to show the model distances beyond it."""
    numbers = torch.arange(length)
    if chooser.random() < 0.5:
        gap = math.exp(chooser.uniform(math.log(256), math.log(export.CONTEXT_LENGTH - length)))
        numbers[chooser.randrange(length) :] += int(gap)
    return numbers


def optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Returns Muon for the blocks' matrices and Adam for the rest."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_matrix = weight.dim() == 2 and min(weight.shape) > 4 and "embd" not in name
        (matrices if is_matrix else others).append(weight)
    return [
        torch.optim.Muon(matrices, lr=0.01, weight_decay=0.02),
        torch.optim.Adam(others, lr=0.004, betas=(0.9, 0.98)),
    ]


def train(network: Network, streams: dict[str, Tensor]) -> None:
    chooser = random.Random(SEED)
    steps = [(windows, length) for count, windows, length in STAGES for _ in range(count)]

    def rate(step: int) -> float:
        return min((step + 1) / 30, 1, 0.06 + 1.6 * (1 - step / len(steps)))

    schedules = [torch.optim.lr_scheduler.LambdaLR(o, rate) for o in optimizers(network)]
    started, drawn = time.monotonic(), 0
    for step, (windows, length) in enumerate(steps):
        rows = []
        for _ in range(windows):
            stream = streams[KIND_ORDER[drawn % len(KIND_ORDER)]]
            first = chooser.randrange(len(stream) - length - 1)
            rows.append(stream[first : first + length + 1])
            drawn += 1
        numbers = torch.stack([positions(length, chooser) for _ in rows])
        with torch.autocast("cpu", torch.bfloat16):
            loss, mtp_loss = network(torch.stack(rows), numbers)
        (loss + MTP_WEIGHT * mtp_loss).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.optimizer.zero_grad()
            schedule.step()
        if step % 10 == 0:
            elapsed = time.monotonic() - started
            losses = f"loss {loss.item():.3f}, MTP {mtp_loss.item():.3f}"
            print(f"step {step}/{len(steps)}, {elapsed:.0f} s: {losses}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    torch.manual_seed(SEED)
    torch.set_flush_denormal(True)
    texts = corpus.documents(SEED)
    tokenizer = train_tokenizer(texts)
    streams = {k: encode(tokenizer, corpus.as_chat(k, text, SEED)) for k, text in texts.items()}
    print("tokens:", {kind: len(stream) for kind, stream in streams.items()}, flush=True)
    network = Network()
    export.write(out, network, tokenizer)  # fails now, not after the training, if it cannot
    train(network, streams)
    export.write(out, network, tokenizer)


if __name__ == "__main__":
    main()
