"""Exploring: a model lives in a worker process, and keeps training while a user moves its sliders.

The worker is sent fit rows and nothing else, so settings found by exploring never depend on a certificate
row.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""
