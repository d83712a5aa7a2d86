"""The JSON that a lab's panel is sent: a model's pictures, and its bounds at every λ.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""
