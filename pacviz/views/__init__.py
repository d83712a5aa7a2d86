"""Figures, sentences and tables, each made once for the page, the terminal, the notebook and the file.

A figure is a dictionary with Plotly's "data" and "layout", which is much quicker to build than a Plotly
object. The colour "ink" stands for the text colour of the page that shows the figure.
"""
