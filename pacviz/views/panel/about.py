"""What each of a lab's pictures shows, in a newcomer's words. The keys are the names of the scenes."""

_DOTS = "Each grey dot is a row of the data, and each pink dot is a sample that the model generated."

ABOUT = {
    "Posterior": "Grey dots are rows of data. The model sprays pink samples around a few centres. Before "
    "learning, a centre could lie anywhere in the dashed ring, the prior. Now it is drawn from its small "
    "orange cloud, the posterior. Each number is how much that centre has learned, in nats of information.",
    "Samples": f"{_DOTS} A good model puts its samples wherever the data is, and nowhere else.",
    "Samples and critic": f"{_DOTS} The critic takes the blue places for real, and the orange ones for fake.",
    "Partition": "The domain is cut into a grid of cells. The model puts too many samples into the orange "
    "cells, and too few into the blue ones.",
    "Reconstructions": "The model squeezes each grey row into a code, and rebuilds it as a pink dot. The "
    "lines between them are its errors.",
    "Latent space": "Each dot is the code of a row, coloured by where the row lies. The orange marks are the "
    "posteriors of a few rows, and the dotted lines are the prior, from which samples are decoded.",
    "Prior": f"{_DOTS} The orange dots come from the prior's generator.",
    "Matching": f"{_DOTS} The lines pair them off, and the mean length of such lines is the misfit.",
    "All pairs": "The paper's proof compares each new row with every seen row, however far away.",
    "Partners": "This proof compares each new row with one near seen row, its partner.",
    "Diameter": f"{_DOTS} The thick line is the domain's diameter.",
    "Dimension": "The exponential moment grows with the number of columns if a theorem uses the diameter, "
    "and stays level if it uses the manifold.",
}
_CURVES = "The grey curve shows where the rows of the data lie, and the pink curve where the model's"
ABOUT_ONE_COLUMN = {
    "Posterior": f"{_CURVES} samples do. Before learning, a centre could lie anywhere along the dashed line, "
    "the prior. The orange bars, the posterior, show where each may lie now, and the numbers what that cost "
    "to learn, in nats.",
    "Samples": f"{_CURVES} samples do.",
    "Samples and critic": f"{_CURVES} samples do. The critic takes blue for real, and orange for fake.",
    "Reconstructions": f"{_CURVES} reconstructions of them do.",
    "Prior": f"{_CURVES} samples do. The orange curve is that of the prior's generator.",
}
ABOUT_IMAGES = {
    "Samples": "Each image is a sample that the model generated.",
    "Reconstructions": "The model squeezes each real image into a code, and rebuilds it from that.",
    "Nearest": "A model that only copied its training images would show the same image twice in each pair.",
    "Data": "Each image is a row of the data.",
}
