"""The variational autoencoder: its settings, its networks, and how it is trained and measured."""
