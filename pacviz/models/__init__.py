"""Models that train step by step and measure themselves. They know nothing of files or screens.

`vae/` and `gan/` each hold one family: its settings, its `Family`, its trainers and its explorer. A model's
objective is in its trainer's `train_step`. Settings, recipes and families can be imported without torch.
"""
