"""Trains the model that is embedded in the binary. See docs/embedded-model.md."""
