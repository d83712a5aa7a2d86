"""Training one run into its folder, resuming an interrupted run, and using a run's final model."""
