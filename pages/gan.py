from pacviz.ui.lab import Lab

Lab("wgan", example="example-wgan-ring").show()
