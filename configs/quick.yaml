# The default sweep. Every other preset and file starts from these values.
engine: native
model: embedded
context: 512..16k
draft: [0, 1, 2, 3]
drafter: auto
backend: cpu
workload: code
kv_type: f16
threads: auto
temperature: 0.7
seed: 1
tokens: 128
format: table
