# Schema-constrained tool calls on a long resident context, with the model's MTP block if it has one.
workload: tool-call
context: [8k, 16k]
draft: [0, 3]
tokens: 320
