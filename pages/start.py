from pacviz.ui.lab.page import show_lab

show_lab("start")
