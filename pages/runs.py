from pacviz.ui.runs import show_runs

show_runs()
