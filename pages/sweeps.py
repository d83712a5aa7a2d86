from pacviz.ui.sweeps import show_sweeps

show_sweeps()
