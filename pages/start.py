import streamlit as st

from pacviz.ui.lab.page import show_lab

st.container(key="introduction").markdown(
    "**Watch a PAC-Bayes bound being earned.** It turns what a model does on one sample into a guarantee "
    "about data that it has never seen. **Drag a slider**, and this GAN answers. "
    # A link in Markdown would open a new tab.
    'There is a <a href="vae" target="_self">VAE</a> too, and <a href="learn" target="_self">a course</a>.',
    unsafe_allow_html=True,
)
show_lab("start")
