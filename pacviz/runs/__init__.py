"""Runs on disk: their folders, the queue, and the workers that drain it."""
