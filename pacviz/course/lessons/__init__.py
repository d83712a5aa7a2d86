"""The lessons by number. Links and exercises use these numbers, so a new lesson goes at the end."""

from pacviz.course.lessons import (
    coins,
    confidence,
    dimension,
    fencing,
    gan,
    generation,
    lam,
    lipschitz,
    losing,
    posterior,
)

_IN_ORDER = (coins, posterior, confidence, lam, lipschitz, generation, gan, dimension, losing, fencing)
LESSONS = {number: module.LESSON for number, module in enumerate(_IN_ORDER, 1)}
