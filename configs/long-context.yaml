# How speed and memory change up to 128k, in both KV types.
context: 512..128k
draft: [0, 2]
kv_type: [f16, q8_0]
