# Turns over one pinned prefix, and what it costs to save and restore that.
workload: multi-turn
context: [2k, 8k]
draft: [0, 3]
tokens: 64
