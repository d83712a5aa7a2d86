"""The course: its mathematics, words and figures."""
