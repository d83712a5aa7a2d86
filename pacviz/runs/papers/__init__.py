"""The experiments of the two papers, run as sweeps, with our results shown next to the published ones."""
