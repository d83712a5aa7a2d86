// The caption, legend and axis titles that a chart of the lab gets when it is saved.

import { atLam } from "../util/numbers.js"
import { INK, MUTED } from "../util/svg.js"

/** Returns the `caption`, the legend (`key`) and the titles of the `axes` for a chart that is saved as it is drawn.
 * A run's charts on a server also have the `url` of their figure, the same figure that `Run.plot(kind=…)` returns. */
export function describe(kind, { base, view, line: { state } }, bound, model) {
  const { head, bounds, lam, picture, exploring, stored } = model
  const caption = [(exploring ? state.about : head.about) + (exploring || picture?.final ? "" : ` Shown at step ${picture?.step ?? 0}.`)]
  if (!bound) return { caption }

  const shown = kind === "ladder" ? head.bounds.filter(({ id, ladder }) => ladder === bound.ladder && bounds[id]) : [bound]
  const at = bound.hasLam && !exploring ? ` at ${head.lamScale === 1 ? "λ" : "λ′"} = ${+(head.lams[lam] * head.lamScale).toPrecision(7)}` : ""
  for (const { id, name, hasLam } of shown) {
    const { status, vacuous, claim = "", totalText } = bounds[id]
    const standing = vacuous && atLam(vacuous, lam) ? `${status}, vacuous` : status
    caption.push(`${name}${hasLam ? at : ""}, ${standing}. ${claim.replace("{total}", totalText && atLam(totalText, lam))}`)
  }
  caption.push(head.units && `Distances are in ${head.units}.`)

  const terms = new Map(shown.flatMap(({ id, terms }) => terms.filter(({ name }) => bounds[id].terms[name]).map((term) => [term.name, term])))
  const [total, tested] = [{ label: "total", colour: INK }, { label: bound.testLabel, colour: MUTED }]
  const time = exploring ? "time, as the model learns" : "training step"
  const bars = { key: [...terms.values(), ...(bound.ladder === "generation" && model.standing?.interval ? [] : [tested])], axes: ["the bound, by its terms"] }
  const drawn = {
    terms: bars,
    ladder: bars,
    lam: { key: [total, ...terms.values()], axes: ["λ (◆ training, ★ best, ● shown)", "the bound and its terms"] },
    history: { key: [total], axes: [time, "total"] },
  }[kind] ?? (terms.has(kind) && { key: [terms.get(kind)], axes: [time, "term"] })

  const served = state.servesFigures && stored && (drawn || (kind === "samples" && !view.axes))
  const query = served && new URLSearchParams({ kind, bound: bound.id, frame: stored.frame, lam: head.lams[lam] })
  return { caption, ...drawn, url: served && `${base}/runs/${encodeURIComponent(stored.run)}/figure?${query}&${stored.query}` }
}
