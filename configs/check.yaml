# What check starts from. 4160 is just past the 4096 positions that some caches are built for.
context: [512, 4160, 8k]
draft: [0, 1, 3]
