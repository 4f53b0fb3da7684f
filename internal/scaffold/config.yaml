# How this project's decoding is gated. Any flag can be a key here, with _ for -. Try it with:
#   decodebench gate HEAD . --config decodebench.yaml

# Each revision is built by this command in a worktree of its own, and the engine's path is found there.
build: ./build.sh
engine: llamacpp:build/bin/llama-server

# A GGUF path, hf:OWNER/REPO:QUANT, or embedded: a very small model that needs no download.
model: embedded
backend: cpu

context: [512, 2k, 8k]
draft: [0, 3]

# Sampling stops once every verdict is in. With auto, it may take 20s a cell or eight rounds of launches.
budget: auto

# The smallest loss of speed that counts. For other metrics: {decode_tps: 5%, acceptance_rate: 3%}
threshold: 5%

# On a shared runner, a gate that could not tell should not stop a merge. Without this key it exits with 3.
inconclusive: pass

# A loss that is intended. Remove it once it has been merged, or it will hide the next one.
# accept:
#   - context: 8k..
#     loss: 10%
#     reason: Attention now accumulates in F32.

# Limits that the head must keep, whatever the base does.
# budgets:
#   - {context: 8k, draft: 0, min_speed_kept: 40%}
#   - {no_cliff: true}
