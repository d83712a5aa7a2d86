"""The labs.

A `Lab` on the server decides what is shown; the panel in the browser draws it and sends orders.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""
