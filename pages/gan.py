from pacviz.ui.lab import show_lab

show_lab("gan", "ring")
