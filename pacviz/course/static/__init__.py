"""Pages that need no server. Python computes every number ahead, and the app's own scripts draw them."""
