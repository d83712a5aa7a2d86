from pacviz.ui.lab import show_lab

show_lab({"vae": "example-vae-two-gaussians"})
