# A gate on a CPU runner, and what compare, gate and bisect start from.
context: [512, 2k, 8k]
draft: [0, 3]
