// Replaces the lab's `Connection` on a static page: it answers the panel's requests from stored runs.

import { Link, catalogue, notHeld, placeOf, unpack } from "./store.js"

const NEED_A_SERVER = ["train", "reset", "samples", "retrain", "calculator"]
const NOT_PRECOMPUTED = { axes: "", best: "", data: "" }
const MOST_KEPT = 12 // How many decompressed runs stay in memory. Each takes a few megabytes.
const RUNS = catalogue.groups.flatMap((group) => group.runs.map((run) => ({ ...run, group })))

/** Whether two runs agree in a setting. Two defaults agree, although a default λ follows the other settings. */
const agree = (name, one, other) =>
  one.settings[name] === other.settings[name] || [one, other].every(({ defaulted }) => defaulted.includes(name))

export class StoredRuns {
  constructor(_base, _greeting, onNews) {
    const link = new Link(location.search, catalogue.hideable)
    Object.assign(this, { onNews, hidden: link.hidden, feeds: new Map(), state: {}, count: 0 })
    const ids = RUNS.map(({ run }) => run)
    this.wanted = RUNS[link.place("run", ids) ?? link.place("from", ids) ?? ids.indexOf(catalogue.first)]
    for (const { name, texts } of this.wanted.group.controls) {
      const place = link.place(name, texts)
      if (place !== undefined) this.wanted = this.nearest(name, texts[place], this.wanted.group.runs)
    }
    link.expect({ ...this.wanted.fixed, ...NOT_PRECOMPUTED })
    this.open(this.wanted, link)
  }

  /** The runs that can be reached without changing a hidden setting. */
  get reachable() {
    return this.wanted.group.runs.filter((run) => this.hidden.every((name) => agree(name, run, this.wanted)))
  }

  /** Returns the run whose setting `name` is `text` and whose other settings are closest to the current run's. */
  nearest(name, text, runs) {
    return this.closest(runs.filter((run) => run.settings[name] === text))
  }

  /** Returns the one of `runs` that agrees with the current run in the most settings. */
  closest(runs) {
    const { wanted } = this
    const kept = (run) => Object.keys(wanted.settings).filter((name) => agree(name, run, wanted)).length
    return { ...runs.toSorted((a, b) => kept(b) - kept(a))[0], group: wanted.group }
  }

  /** Returns the values that a setting's control offers: each that a run was given, and one default. */
  offered(name) {
    const { reachable } = this
    const atDefault = reachable.filter(({ defaulted }) => defaulted.includes(name))
    const given = reachable.filter((run) => !atDefault.includes(run))
    return [...given, this.wanted, ...(atDefault.length ? [this.closest(atDefault)] : [])].map(({ settings }) => settings[name])
  }

  controls() {
    const { group, settings } = this.wanted
    return group.controls.filter(({ name }) => settings[name] !== null).map(({ texts, numeric, ...control }) => {
      const offered = this.offered(control.name)
      const stops = texts.filter((text) => offered.includes(text))
      const text = settings[control.name]
      const offer = numeric ? { stops, position: stops.indexOf(text) } : { options: Object.fromEntries(stops.map((stop) => [stop, stop])) }
      return { ...control, ...offer, text, held: stops }
    })
  }

  send({ open, set = {} }) {
    if (open) this.open(RUNS.find(({ run }) => run === open))
    for (const [name, text] of Object.entries(set)) {
      const { label, held } = this.controls().find((control) => control.name === name)
      const place = placeOf(text.trim(), held)
      if (place >= 0) this.open(this.nearest(name, held[place], this.reachable))
      else this.tell({ faults: [notHeld(label, text, held)] })
    }
  }

  async open(wanted, link) {
    this.wanted = wanted
    const { run, tag, title, delta, group } = wanted
    if (!this.feeds.has(run)) this.feeds.set(run, unpack(run))
    if (this.feeds.size > MOST_KEPT) this.feeds.delete([...this.feeds.keys()].find((other) => other !== run))
    const feed = await this.feeds.get(run).catch((error) => this.tell({ faults: [error.message] }))
    if (!feed || this.wanted !== wanted) return
    this.feed = feed
    const thinned = feed.about.state === "finished" && feed.frames.length < feed.head.plannedFrames
    const listed = RUNS.filter((each) => each.run === run || !catalogue.unlisted.includes(each.run))
    this.tell({
      shown: { run, tag, title, delta, number: ++this.count },
      view: link ? viewOf(link, feed) : {},
      link: { ...(RUNS.length > 1 && { run }), ...(this.hidden.length && { hide: this.hidden.join() }) },
      hidden: [...this.hidden, ...NEED_A_SERVER, ...(catalogue.alone ? ["run", "proof"] : [])],
      controls: this.controls(),
      runs: { labels: Object.fromEntries(listed.map((each) => [each.run, each.label])), damaged: [] },
      faults: link?.faults ?? [],
      note: [
        group.controls.length && `The settings stop at stored runs, and nothing trains. ${group.note}`,
        catalogue.note,
        thinned && `To stay small, this page replays ${feed.frames.length} of the run's ${feed.head.plannedFrames} frames.`,
      ].filter(Boolean).join("\n\n"),
    })
  }

  tell(news) {
    Object.assign(this.state, news)
    this.onNews(news)
  }

  follow(_run, query, onNews) {
    const feed = { ...this.feed, query, close() {} }
    queueMicrotask(() => onNews(feed))
    return feed
  }

  lags() {
    return this.wanted.run !== this.state.shown.run
  }

  addressOf(page) {
    return `${page}.html`
  }

  isAt() {
    return true
  }
}

function viewOf(link, { head, frames }) {
  const among = (name, stops) => stops[link.place(name, stops)]
  const isLastFrame = link.values.frame === String(head.plannedFrames - 1) // A shortened replay numbers it lower.
  return {
    bound: among("bound", Object.keys(frames[0].bounds)),
    scene: among("scene", head.scenes.map(({ name }) => name)),
    bound_lam: among("bound_lam", head.lams),
    frame: isLastFrame ? String(frames.length - 1) : among("frame", [...frames.keys()].map(String)),
  }
}
