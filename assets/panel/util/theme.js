// Giving a Plotly figure the page's colours, or those of paper.

export const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "reset" }
export const PAPER = { text: "#1B2130", grid: "#DADEE9", font: "sans-serif", background: "#FFFFFF" }
let webGl // Testing for WebGL starts a graphics process, so the test waits for a chart that could use it.
const hasWebGl = () => (webGl ??= Boolean(document.createElement("canvas").getContext("webgl")))

export function themeOf(element) {
  const style = getComputedStyle(element)
  const [text, grid, font] = ["text-color", "border-color", "font"].map((name) => style.getPropertyValue(`--st-${name}`).trim())
  return { text, grid, font, background: "rgba(0,0,0,0)" }
}

/** Returns a copy of the figure in the theme's colours. A saved figure draws its points as vectors, without WebGL. */
export function themed(figure, theme) {
  const { data, layout = {} } = JSON.parse(JSON.stringify(figure), (key, value) => {
    if (value === "ink" && /color$/.test(key)) return theme.text
    return key === "type" && value === "scattergl" && (theme === PAPER || !hasWebGl()) ? "scatter" : value
  })
  const axes = new Set(["xaxis", "yaxis", ...Object.keys(layout).filter((name) => /^[xy]axis/.test(name))])
  const axis = { automargin: true, gridcolor: theme.grid, zerolinecolor: theme.grid, tickcolor: theme.grid }
  for (const name of axes) layout[name] = { ...axis, ...layout[name] }
  return {
    data,
    layout: {
      paper_bgcolor: theme.background,
      plot_bgcolor: theme.background,
      margin: { l: 8, r: 12, t: 28, b: 8 },
      ...layout,
      font: { family: theme.font, color: theme.text, size: 13, ...layout.font },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", ...layout.legend },
    },
  }
}
