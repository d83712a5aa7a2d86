from pacviz.ui.learn import show_course

show_course()
