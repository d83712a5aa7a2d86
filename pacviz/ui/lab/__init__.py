"""The labs.

A `Lab` on the server decides what is shown; the panel in the browser draws it and sends orders.
"""
