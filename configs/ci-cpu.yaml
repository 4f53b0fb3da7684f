# A gate on a CPU runner, and what compare, gate and bisect start from. Short samples pair closely.
context: [512, 2k, 8k]
draft: [0, 3]
tokens: 64
