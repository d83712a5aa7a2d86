from pacviz.ui.lab import show_lab

show_lab({"wgan": "example-wgan-ring", "ebgan": "example-ebgan-ring"})
