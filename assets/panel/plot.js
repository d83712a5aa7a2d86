// Drawing with Plotly: the theme, and redrawing a chart in place only when it has changed.

import Plotly from "./plotly.js"

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "reset" }

export function readTheme(element) {
  const style = getComputedStyle(element)
  const read = (name) => style.getPropertyValue(`--st-${name}`).trim()
  return {
    text: read("text-color"),
    grid: read("border-color"),
    accent: read("primary-color"),
    paper: read("background-color"),
    font: read("font"),
    shade: "rgba(135,147,165,0.16)",
    muted: "#8793A5",
  }
}

/** `build` returns {data, layout}, and is called only if `key` or the element's size has changed. */
export function draw(element, theme, key, build, config = {}) {
  const [width, height] = [element.clientWidth, element.clientHeight]
  const whole = JSON.stringify([key, theme, width, height])
  if (element.drawnKey === whole || width < 10 || height < 10) return
  element.drawnKey = whole
  const { data, layout } = build()
  const axis = (own) => ({ gridcolor: theme.grid, zerolinecolor: theme.muted, fixedrange: true, ...own })
  const themed = {
    width,
    height,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: theme.font, color: theme.text, size: 13 },
    hoverlabel: { bgcolor: theme.paper, font: { color: theme.text } },
    showlegend: false,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  }
  Plotly.react(element, data, themed, { ...CONFIG, ...config })
}

export function erase(element) {
  Plotly.purge(element)
  element.drawnKey = null
}

/** A measured value, to four digits. Bounds are never formatted here: they arrive as text, rounded up. */
export function number(value, digits = 4) {
  const size = Math.abs(value)
  if (size === 0) return "0"
  const rounded = Number(value.toPrecision(digits))
  const text = size < 1e-4 || size >= 1e7 ? rounded.toExponential() : rounded.toLocaleString("en", { maximumSignificantDigits: digits })
  return text.replaceAll("-", "−")
}

/** The entry for the chosen λ; a bound with no λ has only one. */
export const atLam = (values, lam) => values[Math.min(lam, values.length - 1)]
