import streamlit as st

from pacviz.ui.start import show_example

words, buttons = st.container(key="introduction").columns([6, 1], vertical_alignment="center", gap="large")
words.subheader("Watch a PAC-Bayes bound being earned", anchor=False)
words.write(
    "A PAC-Bayes bound turns what a model does on one sample into a guarantee about data that it has never "
    "seen. pacviz trains a VAE or a WGAN and draws each term of that guarantee beside the model's samples, "
    "from the first step to the certificate. Replay the run below, drag λ, then train your own in a lab. "
    "New to this? Begin with [the course](learn)."
)
for page, label in {"pages/vae.py": "Train a VAE", "pages/gan.py": "Train a WGAN"}.items():
    if buttons.button(label, type="primary", width="stretch"):
        st.switch_page(page)

show_example()
