"""Every theorem on typed numbers: its terms, its best λ, and how it changes with n."""
