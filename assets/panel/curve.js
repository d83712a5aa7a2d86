// The bound against λ, with the terms that λ trades, the training λ, the best λ and the slider's.

import { atLam, draw, number } from "./plot.js"

export function drawCurve(element, theme, { key, head, bound, frame, lam }) {
  draw(element, theme, [key, bound.id, frame.step, bound.hasLam && lam], () => {
    const { lams, launchLam } = head
    const { terms, total, best, trueRisk, ceiling } = frame.bounds[bound.id]
    // The planned λ pays less allowance, so the lines leave it out and its mark stands below them.
    const onLine = [...lams.keys()].filter((index) => index !== launchLam || !terms.allowance)
    const line = (values, style) => ({
      x: onLine.map((index) => lams[index]), y: onLine.map((index) => atLam(values, index)), mode: "lines", line: style,
    })
    const mark = (index, symbol, size, color) => ({
      x: [lams[index]], y: [total[index]], mode: "markers", cliponaxis: false,
      marker: { symbol, size, color, line: { color: theme.paper, width: 1 } },
    })
    const traded = bound.terms.filter(({ name }) => new Set(terms[name]).size > 1)
    const marks = bound.hasLam
      ? [
          mark(lam, "circle", 17, theme.accent),
          mark(launchLam, "diamond", 10, theme.text),
          ...(best === null ? [] : [mark(best, "star", 13, "#F2C200")]),
        ]
      : []
    const cheaper = terms.allowance?.[launchLam] < terms.allowance?.[launchLam + 1] * 0.7 ? "   ◆ was fixed in advance, so it pays less allowance" : ""
    const lowest = Math.min(...total)
    const range = [Math.log10(Math.min(lowest / 8, Math.max(trueRisk, lowest / 100) / 1.6)), Math.log10(Math.max(...total) * 1.8)]
    const levels = [[trueRisk, "true risk", "dot"], [ceiling, "ceiling", "dash"]]
      .filter(([level]) => level > 10 ** range[0] && level < 10 ** range[1])
    return {
      data: [
        ...levels.map(([level, , dash]) => line([level], { color: theme.muted, width: 1.5, dash })),
        ...traded.map(({ name, colour }) => line(terms[name], { color: colour, width: 2 })),
        line(total, { color: theme.text, width: 3 }),
        ...marks,
      ],
      layout: {
        margin: { l: 44, r: 10, t: 24, b: 20 },
        xaxis: { type: "log", range: [lams[0], lams.at(-1)].map(Math.log10), dtick: 1, exponentformat: "SI" },
        yaxis: { type: "log", range, showgrid: false, ...logTicks(range) },
        annotations: [
          ...levels.map(([level, text]) => ({ x: 0.01, xref: "paper", xanchor: "left", y: Math.log10(level), bgcolor: theme.paper, borderpad: 0, text })),
          { x: 0, xref: "paper", xanchor: "left", xshift: -42, y: 1, yref: "paper", yanchor: "bottom", text: `<b>The bound against λ</b>${cheaper}` },
        ].map((note) => ({ ...note, showarrow: false })),
      },
    }
  }, { staticPlot: true })
}

export function logTicks([low, high]) {
  const steps = high - low < 1.3 ? [1, 2, 5] : [1]
  const stride = Math.ceil((high - low) / 4)
  const tickvals = []
  for (let decade = Math.floor(low); decade <= high; decade += stride) {
    tickvals.push(...steps.map((step) => step * 10 ** decade))
  }
  return { tickvals, ticktext: tickvals.map((value) => number(value, 1)) }
}
