"""The JSON that a lab's panel is sent: a model's pictures, and its bounds at every λ."""
