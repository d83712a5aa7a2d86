from pacviz.ui.lab import show_lab

show_lab("vae", "two-gaussians")
