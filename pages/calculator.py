from pacviz.ui.calculator import show_calculator

show_calculator()
