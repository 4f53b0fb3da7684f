# A gate on an NVIDIA runner. A GPU prefills quickly, so it can go further.
backend: cuda
context: [512, 2k, 8k, 32k]
draft: [0, 3]
