"""Many runs over a grid of settings, fixed at launch."""
