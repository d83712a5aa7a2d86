"""The GANs: their settings, family, trainers and explorer."""
