"""The qwen35 architecture at a small size. Parameters are named as their GGUF tensors are."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

VOCABULARY = 4096
WIDTH = 256
FEED_FORWARD = 512
LAYERS = 4  # three DeltaNet layers, then one of attention
HEADS, KV_HEADS, HEAD_SIZE = 4, 2, 64
ROTARY, ROPE_BASE = 16, 1e7
KEY_HEADS, VALUE_HEADS, STATE_SIZE, CONV_KERNEL = 2, 4, 64, 4
EPSILON = 1e-6
CHUNK = 32


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def normalize(x: Tensor) -> Tensor:
    x = x.float()
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON)


class Norm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(size))

    def forward(self, x: Tensor) -> Tensor:
        return normalize(x) * self.weight


def rotate(x: Tensor, positions: Tensor) -> Tensor:
    """Applies RoPE to the first ROTARY features of x, which is (batch, time, heads, size)."""
    half = ROTARY // 2
    angles = positions[..., None, None] * ROPE_BASE ** (-torch.arange(half) / half)
    cos, sin = angles.cos(), angles.sin()
    a, b, rest = x.split([half, half, HEAD_SIZE - ROTARY], -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], -1)


def delta_rule(q: Tensor, k: Tensor, v: Tensor, log_decay: Tensor, beta: Tensor) -> Tensor:
    """Runs the gated delta rule by chunks. Inputs are (batch, heads, time[, size])."""
    q, k, v = (x.unflatten(2, (-1, CHUNK)) for x in (q, k, v))
    total = log_decay.unflatten(2, (-1, CHUNK)).cumsum(-1)[..., None]
    beta = beta.unflatten(2, (-1, CHUNK))[..., None]
    between = (total - total.mT).clamp(max=0).exp().tril()
    # Each write corrects the writes before it in its chunk: a unit triangular system.
    system = ((k @ k.mT) * between * beta).tril(-1)
    inverse = torch.linalg.solve_triangular(
        system, torch.eye(CHUNK), upper=False, unitriangular=True
    )
    fresh, carried = inverse @ (v * beta), inverse @ (k * (beta * total.exp()))
    last = total[..., -1:, :]
    keys_at_end = (k * (last - total).exp()).mT
    state = torch.zeros(*q.shape[:2], STATE_SIZE, STATE_SIZE)
    states, writes = [], []
    chunks = (x.unbind(2) for x in (fresh, carried, keys_at_end, last.exp()))
    for chunk_fresh, chunk_carried, keys, decay in zip(*chunks, strict=True):
        states.append(state)
        writes.append(chunk_fresh - chunk_carried @ state)
        state = state * decay + keys @ writes[-1]
    from_state = (q * total.exp()) @ torch.stack(states, 2)
    out: Tensor = from_state + ((q @ k.mT) * between) @ torch.stack(writes, 2)
    return out.flatten(2, 3)


class Block(nn.Module):
    """A token mixer, which a subclass supplies, and a feed-forward network."""

    def __init__(self) -> None:
        super().__init__()
        self.attn_norm, self.post_attention_norm = Norm(WIDTH), Norm(WIDTH)
        self.ffn_gate, self.ffn_up = linear(WIDTH, FEED_FORWARD), linear(WIDTH, FEED_FORWARD)
        self.ffn_down = linear(FEED_FORWARD, WIDTH)

    def mix(self, x: Tensor, positions: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        x = x + self.mix(self.attn_norm(x).bfloat16(), positions)
        h = self.post_attention_norm(x).bfloat16()
        out: Tensor = x + self.ffn_down(F.silu(self.ffn_gate(h)) * self.ffn_up(h))
        return out


class Attention(Block):
    def __init__(self) -> None:
        super().__init__()
        self.attn_q = linear(WIDTH, 2 * HEADS * HEAD_SIZE)  # each head's query, then its gate
        self.attn_k = linear(WIDTH, KV_HEADS * HEAD_SIZE)
        self.attn_v = linear(WIDTH, KV_HEADS * HEAD_SIZE)
        self.attn_q_norm, self.attn_k_norm = Norm(HEAD_SIZE), Norm(HEAD_SIZE)
        self.attn_output = linear(HEADS * HEAD_SIZE, WIDTH)

    def mix(self, x: Tensor, positions: Tensor) -> Tensor:
        q, gate = self.attn_q(x).unflatten(-1, (HEADS, -1)).chunk(2, -1)
        q = rotate(self.attn_q_norm(q), positions)
        k = rotate(self.attn_k_norm(self.attn_k(x).unflatten(-1, (KV_HEADS, -1))), positions)
        v = self.attn_v(x).unflatten(-1, (KV_HEADS, -1))
        q, k, v = (t.bfloat16().transpose(1, 2) for t in (q, k, v))
        heads = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        out: Tensor = self.attn_output((heads.transpose(1, 2) * gate.sigmoid()).flatten(2))
        return out


class DeltaNet(Block):
    SPLIT = (KEY_HEADS * STATE_SIZE, KEY_HEADS * STATE_SIZE, VALUE_HEADS * STATE_SIZE)

    def __init__(self) -> None:
        super().__init__()
        channels, values = sum(self.SPLIT), VALUE_HEADS * STATE_SIZE
        self.attn_qkv, self.attn_gate = linear(WIDTH, channels), linear(WIDTH, values)
        self.ssm_alpha, self.ssm_beta = linear(WIDTH, VALUE_HEADS), linear(WIDTH, VALUE_HEADS)
        self.taps = nn.Parameter(torch.randn(CONV_KERNEL, channels) * 0.3)
        self.log_rate = nn.Parameter(torch.zeros(VALUE_HEADS))
        self.step_bias = nn.Parameter(torch.linspace(-5, -1, VALUE_HEADS))
        self.ssm_norm, self.ssm_out = Norm(STATE_SIZE), linear(values, WIDTH)

    def mix(self, x: Tensor, positions: Tensor) -> Tensor:
        padded = F.pad(self.attn_qkv(x), (0, 0, CONV_KERNEL - 1, 0))
        terms = [padded[:, i : i + x.shape[1]] * tap for i, tap in enumerate(self.taps.bfloat16())]
        mixed = F.silu(sum(terms[1:], terms[0])).float()
        q, k, v = (
            t.unflatten(-1, (-1, STATE_SIZE)).transpose(1, 2) for t in mixed.split(self.SPLIT, -1)
        )
        # GGUF tiles the key heads: value head h uses key head h % KEY_HEADS.
        tiles = (1, VALUE_HEADS // KEY_HEADS, 1, 1)
        q, k = (F.normalize(t, dim=-1, eps=EPSILON).repeat(tiles) for t in (q, k))
        log_decay = -self.log_rate.exp() * F.softplus(self.ssm_alpha(x).float() + self.step_bias)
        beta = self.ssm_beta(x).float().sigmoid()
        with torch.autocast("cpu", enabled=False):
            heads = delta_rule(q * STATE_SIZE**-0.5, k, v, log_decay.mT, beta.mT)
        normed = self.ssm_norm(heads.transpose(1, 2)).flatten(2).bfloat16()
        out: Tensor = self.ssm_out(normed * F.silu(self.attn_gate(x)))
        return out


class Network(nn.Module):
    """The trunk and its MTP block.

    Both final norms are fixed at 1, so the model is the same whether an engine hands the MTP
    block the hidden state from before or after them.
    """

    def __init__(self) -> None:
        super().__init__()
        self.token_embd = nn.Embedding(VOCABULARY, WIDTH)
        nn.init.normal_(self.token_embd.weight, std=0.04)
        self.blk = nn.ModuleList([DeltaNet() for _ in range(LAYERS - 1)] + [Attention()])
        self.mtp = Attention()
        self.enorm, self.hnorm, self.eh_proj = Norm(WIDTH), Norm(WIDTH), linear(2 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the losses of the trunk and the MTP block on tokens, (batch, time + 1)."""
        x = embedded = self.token_embd(tokens[:, :-1])
        for block in self.blk:
            x = block(x, positions)
        hidden = normalize(x)
        # At each position the MTP block sees that token and the trunk's state from the one before.
        before = F.pad(hidden[:, :-1], (0, 0, 1, 0))
        joined = self.eh_proj(torch.cat([self.enorm(embedded), self.hnorm(before)], -1))
        drafted = normalize(self.mtp(joined.float(), positions))
        return self.loss(hidden, tokens), self.loss(drafted, tokens)

    def loss(self, hidden: Tensor, tokens: Tensor) -> Tensor:
        logits = F.linear(hidden, self.token_embd.weight)
        return F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
