// A Plotly figure from the server, redrawn in place.

import Plotly from "./plotly.js"
import { offerFigure } from "./util/export.js"
import { CONFIG, themeOf, themed } from "./util/theme.js"

function draw(root) {
  const { figure, alt, name, minWidth } = root.wanted
  const [plot, theme] = [root.firstChild, themeOf(root)]
  const size = { width: plot.clientWidth && Math.max(plot.clientWidth, minWidth), height: root.clientHeight }
  // The role comes with the name: until this script has loaded, there is no picture to announce.
  plot.setAttribute("role", "img")
  plot.ariaLabel = alt
  plot.style.overflow = size.width > plot.clientWidth ? "auto hidden" : ""
  const key = JSON.stringify([theme, size]) + figure
  if (root.drawn === key || size.width < 10 || size.height < 10) return
  root.drawn = key
  const source = JSON.parse(figure)
  source.layout = { uirevision: name, ...source.layout, ...size }
  Plotly.react(plot, { ...themed(source, theme), config: CONFIG })
  offerFigure(root, name, alt, source)
}

export function attach(component) {
  const root = component.parentElement.querySelector(".pv-figure")
  if (!root) return undefined
  root.wanted = component.data
  root.style.height = `${component.data.height}px`
  if (!root.resizes) {
    root.resizes = new ResizeObserver(() => draw(root))
    root.resizes.observe(root)
  }
  draw(root)
  return () =>
    setTimeout(() => {
      if (root.isConnected) return
      root.resizes.disconnect()
      Plotly.purge(root.firstChild)
    })
}
