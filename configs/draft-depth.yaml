# Which draft depth is fastest, on each kind of text.
context: [512, 8k]
draft: [0, 1, 2, 3, 4, 6, 8]
workload: [code, prose, tools]
runs: 12
