"""Runs on disk: their folders and their home, training and queueing them, their bounds, and sharing them.

A *home* is the folder that holds all runs and their data.
"""
