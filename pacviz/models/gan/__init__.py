"""The GANs: their settings, and how each is trained and measured."""
