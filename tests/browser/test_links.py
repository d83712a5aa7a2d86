import json
import re
import xml.etree.ElementTree as ET

import pytest
from PIL import Image
from playwright.sync_api import expect
from plotly.graph_objects import Figure

import pacviz
from pacviz.bounds.glossary import GLOSSARY
from pacviz.bounds.result import round_up
from tests.browser.acts import button, enter, expect_no_alert, part, reload, slider, textbox, unfold, value

SPELLED_OUT = "lam=&delta=0.05&n=&steps=&seed=0&device=cpu&latent=&width=&depth="
VAE_LINK = f"vae?model=vae&dataset=two-gaussians&{SPELLED_OUT}&k_encoder=2.0&k_decoder=2.0&variance=fixed"
GAN_LINK = f"gan?model=wgan&dataset=ring&{SPELLED_OUT}&prior=learned&k_critic=1.0&critic=network"


def test_a_view_made_by_keyboard_is_a_link_that_keeps_its_hidden_controls(page, visit):
    visit("vae?run=example-vae-circle&hide=seed,train,frame&bound_lam=123&colour=red&details=true")
    expect(page.get_by_role("alert")).to_contain_text(["'colour' is not a setting", "not on this run's grid"])
    page.get_by_text("Other bounds", exact=True).press("Enter")
    button(page, "Theorem 5.1").press("Enter")
    button(page, "Latent space").press("Enter")
    page.get_by_text("The bound against λ").press("Enter")
    slider(page, "λ in the bound").press("ArrowLeft")
    page.wait_for_url(re.compile("bound_lam=16000"))
    reload(page)
    total = round_up(pacviz.open_run("example-vae-circle").bound("vae-5.1", lam=16_000).total)
    expect(value(page, "total")).to_have_text(total)
    expect(part(page, "scene")).to_have_attribute("aria-label", re.compile("Latent space"))
    page.get_by_text("More settings").press("Enter")
    expect(textbox(page, "Steps")).to_be_visible()
    for hidden in (textbox(page, "Seed"), button(page, "Train"), part(page, "frame")):
        expect(hidden).to_be_hidden()
    expect_no_alert(page)

    charts = page.locator(".pv :is([role=img], [role=figure]):not([aria-hidden=true]):visible")
    expect(charts).to_have_count(6)
    for chart in charts.all():
        expect(chart).to_have_accessible_name(re.compile(r"\d"))
    symbol = part(page, "symbols").get_by_text("Δ", exact=True)
    symbol.focus()
    expect(page.get_by_role("tooltip")).to_have_text(GLOSSARY["Δ"])


@pytest.mark.parametrize(
    ("link", "tag", "label", "text"),
    [
        (f"{VAE_LINK}&run=example-vae-two-gaussians&bound=vae-5.1&bound_lam=200.0", "Example", "Kθ", "2"),
        (f"{GAN_LINK}&run=example-wgan-ring-sigma-0.1&sigma0=0.08&frame=3", "Exploring", "σ₀", "0.08"),
    ],
    ids=["the run's own settings", "settings that are not the run's"],
)
def test_a_link_with_every_setting_spelled_out_opens(page, visit, link, tag, label, text):
    visit(link)
    expect(part(page, "tag")).to_have_text(tag)
    expect(part(page, "status")).to_be_visible()
    expect(textbox(page, label)).to_have_value(text)
    expect_no_alert(page)


def save(page, box, kind, folder):
    box.get_by_label("Save this chart").press("Enter")
    with page.expect_download() as download:
        button(box, kind).press("Enter")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_both_kinds_of_chart_are_saved_as_svg_png_and_a_page_in_which_names_stay_text(
    browser, page, visit, server, csv_file, monkeypatch, tmp_path
):
    name = "</script><b id=hit>&"
    monkeypatch.setenv("PACVIZ_HOME", str(server[1].home))
    run = pacviz.train("vae", data=csv_file([name, "b"]), steps=2)
    visit(f"vae?run={run.id}")
    expect(part(page, "scene")).to_contain_text(name)
    unfold(page, "Other bounds")
    for box, text in [
        (page.locator(".pv-picture"), name),
        (part(page, "ladder").locator(".."), "Theorem 4.3"),
    ]:
        svg = save(page, box, "SVG", tmp_path).read_text(encoding="utf-8")
        assert text in "".join(ET.fromstring(svg).itertext())
        assert "var(--" not in svg and "<image" not in svg
        with Image.open(save(page, box, "PNG", tmp_path)) as png:
            assert png.width > 1000 and len(png.getcolors(1_000_000)) > 20
        with browser.new_context(offline=True) as elsewhere:
            alone = elsewhere.new_page()
            alone.goto(save(page, box, "HTML", tmp_path).as_uri())
            expect(alone.locator("body")).to_contain_text(text)
            expect(alone.locator("#hit")).to_have_count(0)


def test_a_lab_saves_the_figure_of_run_plot_and_an_explored_chart_has_a_caption_and_a_key(
    page, visit, tmp_path
):
    visit("vae?run=example-vae-circle&bound=vae-5.1&bound_lam=16000&delta=0.1")
    run = pacviz.open_run("example-vae-circle")
    for kind, name in {"lam": "curve", "terms": "bar", "ladder": "ladder"}.items():
        if kind == "ladder":
            unfold(page, "Other bounds")
        box = part(page, name).locator("..")
        text = save(page, box, "HTML", tmp_path).read_text("utf-8")
        saved = json.JSONDecoder().raw_decode(text.rpartition('newPlot("chart", ')[2])[0]
        plotted = run.plot("vae-5.1", kind=kind, lam=16_000, delta=0.1)
        assert Figure(saved["data"]).data == plotted.data
        assert saved["layout"]["title"]["text"] == plotted.layout.title.text

    enter(page, "Kθ", "3")
    expect(part(page, "tag")).to_have_text("Exploring")
    expect(part(page, "status")).to_contain_text("estimate")
    unfold(page, "Other bounds")
    expect(box.get_by_role("img")).to_have_accessible_name(re.compile(r"Theorem 5.1: [\d.]+ estimate"))
    svg = ET.fromstring(save(page, box, "SVG", tmp_path).read_text("utf-8"))
    text = " ".join("".join(each.itertext()) for each in svg.findall(".//{*}text"))
    for wanted in (
        "VAE on circle",
        "Kθ = 3",
        "Theorem 5.1, estimate",
        "empirical loss",
        "exponential moment",
    ):
        assert wanted in text
