"""The variational autoencoder: its settings, family, networks, trainers and explorer."""
