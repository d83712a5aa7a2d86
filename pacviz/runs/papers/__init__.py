"""The experiments of the two papers, as sweeps whose results stand beside the published ones."""
