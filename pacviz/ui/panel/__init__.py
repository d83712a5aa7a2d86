"""The live panel, which follows a run as it trains.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""
