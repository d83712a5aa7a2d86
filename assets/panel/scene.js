// The picture of the model: a figure from the server, patched with one frame's points.

import { draw } from "./plot.js"

const hasWebGl = (() => {
  const context = document.createElement("canvas").getContext("webgl", { failIfMajorPerformanceCaveat: true })
  context?.getExtension("WEBGL_lose_context")?.loseContext()
  return Boolean(context)
})()

export function drawScene(element, theme, { run, scene, frame }) {
  element.setAttribute("aria-label", `${scene.name} at step ${frame?.step ?? 0}`)
  draw(element, theme, [run, scene.name, frame?.step], () => {
    const titles = frame?.scene.titles[scene.name]
    const axis = (own, index) => ({
      ...structuredClone(own),
      title: { text: titles?.[index] ?? own.title?.text, standoff: 2 },
      fixedrange: false,
      showgrid: false,
      zeroline: false,
      ticks: "outside",
      ticklen: 3,
      tickcolor: theme.grid,
      automargin: true,
    })
    return {
      data: scene.data.map((trace) => ({
        ...trace,
        ...frame?.scene.traces[trace.name],
        type: trace.type === "scattergl" && !hasWebGl ? "scatter" : trace.type,
        hoverinfo: "skip",
      })),
      layout: {
        xaxis: axis(scene.layout.xaxis, 0),
        yaxis: axis(scene.layout.yaxis, 1),
        uirevision: `${run} ${scene.name}`,
        margin: { l: 44, r: 6, t: 24, b: 38 },
        showlegend: true,
        legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1, yanchor: "bottom" },
      },
    }
  })
}
