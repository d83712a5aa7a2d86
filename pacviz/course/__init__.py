"""The course: its lessons, proofs and exercises, for the app and for the static site."""
