"""The *home*, the folder that holds all runs and data of a user or of a classroom server."""
