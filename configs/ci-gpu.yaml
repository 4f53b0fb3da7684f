# A gate on an NVIDIA runner. A GPU prefills quickly, and needs longer samples to reach its clocks.
backend: cuda
context: [512, 2k, 8k, 32k]
draft: [0, 3]
tokens: 128
