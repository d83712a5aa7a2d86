from pacviz.ui.lab import Lab

Lab("vae", example="example-vae-two-gaussians").show()
