"""The lessons, by their number."""

from pacviz.course.lessons import coins, confidence, dimension, gan, generation, lam, lipschitz, posterior

_IN_ORDER = (coins, posterior, confidence, lam, lipschitz, generation, gan, dimension)
LESSONS = {number: module.LESSON for number, module in enumerate(_IN_ORDER, 1)}
