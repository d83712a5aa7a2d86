// The model that is being explored, live and unstored: the server's latest numbers, and the history of the terms.

const MOST_ENTRIES = 240
const LEAST_WIDTH = 40 // The history's axis spans at least this many entries, so that the first few do not fill it.
const GESTURE_MS = 700
const PATIENCE_MS = 400 // How long the previous model's picture stays while this model's first picture is made.

export class Exploration {
  constructor(line, number, onChange) {
    Object.assign(this, { line, number, entries: [], count: 0, ready: true, patient: true })
    this.timer = setTimeout(() => {
      this.patient = false
      onChange()
    }, PATIENCE_MS)
  }

  /** Marks the history where a control moved. A whole drag leaves one mark, at its start. */
  moved(label, at) {
    if (label !== this.lastMove?.label || at > this.lastMove.at + GESTURE_MS) this.mark = label
    this.lastMove = { label, at }
  }

  record({ bounds }) {
    const kept = Object.entries(bounds).map(([id, { terms, margin, total, divergence }]) => [id, { terms, margin, total, divergence }])
    this.entries.push({ step: this.count++, bounds: Object.fromEntries(kept), mark: this.mark })
    this.mark = null
    if (this.entries.length > MOST_ENTRIES) this.entries.shift()
  }

  link() {
    return {}
  }

  model() {
    const { head, scenes, charts, picture, terms, standing, assumptions, activity } = this.line.state
    const start = this.entries[0]?.step ?? 0
    const waits = ["waiting", "failed"].includes(activity.state)
    return {
      head,
      key: `exploring ${this.number}`,
      scenes: [...scenes, ...charts],
      picture,
      keepsPicture: !picture && this.patient && activity.state === "waiting",
      bounds: terms.bounds,
      standing,
      assumptions,
      lam: 0,
      history: { entries: this.entries, shown: this.entries.length, start, end: Math.max(this.count - 1, start + LEAST_WIDTH) },
      testRows: "spare rows",
      state: activity.state,
      stateText: waits ? { waiting: "Waiting", failed: "Failed" }[activity.state] : activity.text,
      excuse: waits ? activity.text : "At these settings this bound is not a finite number.",
    }
  }

  close() {
    clearTimeout(this.timer)
  }
}
