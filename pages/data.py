from pacviz.ui.data import show_data

show_data()
