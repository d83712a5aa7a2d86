"""What a lab's panel is sent: a model's pictures, and its bounds for every λ."""
