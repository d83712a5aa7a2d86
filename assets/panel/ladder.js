// The bound now, split into its terms, above its rivals and the true risk, against the ceiling.

import { atLam, draw, number } from "./plot.js"

/** The axis moves in round jumps, so that between them it is the bars that are seen to move. */
function roundEnd(value) {
  const decade = 10 ** Math.floor(Math.log10(value))
  return decade * [1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.4, 8, 10].find((step) => step * decade >= value)
}

export function drawLadder(element, theme, { key, head, bound, frame, lam }) {
  const rungs = head.bounds.filter((other) => other.ladder === bound.ladder && frame.bounds[other.id])
  const { trueRisk, ceiling, ceilingText } = frame.bounds[bound.id]
  const values = (rung) => frame.bounds[rung.id]
  const spoken = rungs.map((rung) => `${rung.name} ${atLam(values(rung).totalText, lam)}`)
  element.setAttribute("aria-label", `${spoken.join(", ")}, true risk ${number(trueRisk, 3)}`)

  draw(element, theme, [key, bound.id, frame.step, lam], () => {
    const names = [...rungs.map((rung) => (rung === bound ? `<b>${rung.name}</b>` : rung.name)), "True risk"]
    const parts = rungs.map((rung) => Object.values(values(rung).terms).map((term) => atLam(term, lam)))
    const tips = parts.map((terms) => terms.reduce((sum, term) => sum + Math.max(term, 0), 0))
    const end = roundEnd(1.28 * Math.max(...tips, trueRisk))
    const start = 1.1 * Math.min(0, ...parts.flat())
    const terms = new Map(rungs.flatMap((rung) => rung.terms).map((term) => [term.name, term]))
    const bars = head.termOrder.filter((name) => terms.has(name)).map((name) => ({
      type: "bar",
      orientation: "h",
      y: rungs.map((_, row) => row),
      x: rungs.map((rung) => atLam(values(rung).terms[name] ?? [0], lam)),
      marker: { color: terms.get(name).colour, opacity: rungs.map((rung) => (rung === bound ? 1 : 0.5)) },
      hovertemplate: `${terms.get(name).label} %{x:.4~g}<extra></extra>`,
    }))
    const truth = { type: "bar", orientation: "h", y: [rungs.length], x: [trueRisk], marker: { color: theme.text } }
    const labels = rungs.map((rung) => {
      const total = atLam(values(rung).totalText, lam)
      return `${rung === bound ? `<b>${total}</b>` : total} ${values(rung).status}`
    })
    const ceilingShows = ceiling !== null && ceiling < end
    const ceilingNote = ceilingShows
      ? { x: ceiling, xanchor: ceiling < 0.6 * end ? "left" : "right", text: `says nothing above ${ceilingText}` }
      : { x: end, xanchor: "right", text: ceiling === null ? "no ceiling: the space is unbounded" : `says nothing above ${ceilingText} →` }
    return {
      data: [...bars, { ...truth, hovertemplate: "estimated on the test split<extra></extra>" }],
      layout: {
        barmode: "relative",
        bargap: 0.3,
        margin: { l: 106, r: 14, t: 20, b: 20 },
        xaxis: { range: [start, end], showgrid: false, ticks: "outside", ticklen: 3, tickcolor: theme.grid, showline: true, linecolor: theme.grid },
        yaxis: { range: [rungs.length + 0.5, -0.5], tickvals: names.map((_, row) => row), ticktext: names, ticklabelstandoff: 6, showgrid: false, zeroline: false, tickfont: { size: 14 } },
        shapes: ceilingShows
          ? [
              { type: "rect", yref: "paper", x0: ceiling, x1: end, y0: 0, y1: 1, fillcolor: theme.shade, line: { width: 0 }, layer: "below" },
              { type: "line", yref: "paper", x0: ceiling, x1: ceiling, y0: 0, y1: 1, line: { color: theme.text, width: 1.5, dash: "4px,3px" } },
            ]
          : [],
        annotations: [
          ...[...labels, `${number(trueRisk, 3)} on the test split`].map((text, row) => ({
            x: tips[row] ?? trueRisk, y: row, text, xanchor: "left", xshift: 3, showarrow: false, font: { size: 14 }, bgcolor: theme.paper, borderpad: 0,
          })),
          { ...ceilingNote, yref: "paper", y: 1, yanchor: "bottom", showarrow: false },
        ],
      },
    }
  })
}
