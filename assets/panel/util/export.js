// Saving a chart as SVG, PNG or a page that needs no network. Saved charts are dark on white in any theme.

import { captioned } from "./caption.js"
import { element } from "./dom.js"
import { CONFIG, PAPER, themed } from "./theme.js"

const PNG_SCALE = 3
const PAPER_COLOURS = {
  "--st-text-color": PAPER.text,
  "--st-background-color": PAPER.background,
  "--line": PAPER.grid,
  "--st-primary-color": "#4F46C8",
}

function page(title, body) {
  const heading = element("title", "", [title]).outerHTML
  return new Blob([`<!doctype html>\n<html lang="en"><meta charset="utf-8">${heading}\n${body}</html>\n`], { type: "text/html" })
}

async function png(svg) {
  const image = new Image()
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`
  await image.decode()
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE })
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  return new Promise((done) => canvas.toBlob(done))
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob)
  Object.assign(document.createElement("a"), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** Returns the functions that build a chart's SVG and HTML, from the server's figure if there is one. */
async function makersOf({ own, about }) {
  const described = about()
  const reply = described.url && (await fetch(described.url).catch(() => null))
  return reply?.ok ? ofFigure(await reply.json()) : own(described)
}

/** Adds the save menu to `box`, once, and remembers which chart it saves. */
function offer(box, chart) {
  box.chart = chart
  if (box.menu) return
  const makers = {
    SVG: async ({ svg }) => new Blob([await svg()], { type: "image/svg+xml" }),
    PNG: async ({ svg }) => png(await svg()),
    HTML: async ({ body }) => page(box.chart.title, await body()),
  }
  const buttons = Object.entries(makers).map(([kind, make]) => {
    const button = element("button", "", [kind])
    button.onclick = async () => {
      save(await make(await makersOf(box.chart)), `${box.chart.name}.${kind.toLowerCase()}`)
      box.menu.open = false
    }
    return button
  })
  const summary = element("summary", "", ["↓"])
  summary.title = summary.ariaLabel = "Save this chart"
  box.menu = element("details", "pv-export", [summary, element("div", "", buttons)])
  box.append(box.menu)
}

/** Returns the functions that build a Plotly figure's SVG and HTML. Omit `caption` if the layout has one. */
function ofFigure(figure, caption) {
  const svg = async () => {
    const { default: Plotly } = await import("../plotly.js")
    const { width, height } = figure.layout
    const text = await Plotly.toImage(themed(figure, PAPER), { format: "svg", width, height, imageDataOnly: true })
    return caption ? captioned(new DOMParser().parseFromString(text, "image/svg+xml").documentElement, { caption }) : text
  }
  const body = async () => {
    const bundle = await (await fetch(new URL("../plotly.js", import.meta.url))).text()
    // With no "<" in it, no name that a user typed can end the script.
    const json = JSON.stringify({ ...themed(figure, PAPER), config: CONFIG }).replaceAll("<", "\\u003c")
    const script = `${bundle.replace(/<(?=\/script|!--)/gi, "\\x3c")}\nmodule.exports.newPlot("chart", ${json})`
    const said = (caption ?? []).map((text) => element("p", "", [text]).outerHTML).join("")
    return `${said}<div id="chart"></div><script type="module">${script}</script>`
  }
  return { svg, body }
}

/** Adds a save menu to a Plotly figure. `paper` is the layout for saving; if it has no title, `about` gives the caption. */
export function offerFigure(box, name, title, { data, layout, paper = {} }, about = () => ({ caption: [title] })) {
  const changes = Object.entries(paper).map(([key, value]) => [key, typeof value === "object" ? { ...layout[key], ...value } : value])
  const own = ({ caption }) => ofFigure({ data, layout: { ...layout, ...Object.fromEntries(changes) } }, paper.title ? null : caption)
  offer(box, { name, title, about, own })
}

export function offerSvg(drawn, name, about) {
  const own = (described) => {
    const copy = drawn.cloneNode(true)
    const { width, height } = drawn.getBoundingClientRect()
    for (const [key, value] of Object.entries({ width, height, overflow: "visible", "font-size": getComputedStyle(drawn).fontSize })) copy.setAttribute(key, value)
    for (const text of copy.querySelectorAll("text")) text.setAttribute("dy", "0.35em")
    for (const text of copy.querySelectorAll(".pv-halo")) Object.assign(text.style, { paintOrder: "stroke", stroke: PAPER.background, strokeWidth: 3 })
    const svg = () => captioned(copy, described).replace(/var\((--[\w-]+)\)/g, (written, variable) => PAPER_COLOURS[variable] ?? written)
    return { svg, body: svg }
  }
  offer(drawn.parentNode, { name, title: drawn.ariaLabel, about, own })
}
