"""The lessons by number. Links and exercises use these numbers, so a new lesson goes at the end."""

from pacviz.course.lessons import (
    coins,
    confidence,
    dimension,
    earning,
    fast_rates,
    fencing,
    gan,
    generation,
    holding_out,
    lam,
    lipschitz,
    losing,
    posterior,
)

_FIRST_CLASS = (coins, posterior, confidence, lam, lipschitz, generation, gan, dimension, losing, fencing)
_SECOND_CLASS = (earning, holding_out, fast_rates)
LESSONS = {number: module.LESSON for number, module in enumerate((*_FIRST_CLASS, *_SECOND_CLASS), 1)}
