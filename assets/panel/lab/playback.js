// Plays a run back: keeps track of which frame is shown, and at which λ of the run's grid.

const FRAME_MS = 140
const SETTLE_MS = 250

export class Playback {
  /** `view` is what the link asks for. With `replay`, a finished run plays from its start. */
  constructor(line, run, view, { replay, speed, onChange }) {
    Object.assign(this, { line, run, view, replay, speed, onChange, position: 0 })
  }

  get ready() {
    return Boolean(this.feed)
  }

  get last() {
    return Math.max(this.feed.frames.length - 1, 0)
  }

  get atEnd() {
    return this.position === this.last && !this.feed.about.active
  }

  /** The index and the training step of the frame on show, unless that is the final frame. */
  get earlierFrame() {
    const frame = this.feed?.frames[this.position]
    return frame && !frame.final ? { index: this.position, step: frame.step } : null
  }

  /** Requests the frames for this δ and these axes. The old frames stay until then, and `patch` updates the last one. */
  follow(delta, axes) {
    const query = new URLSearchParams({ delta, columns: axes, best: this.view.best ?? "" }).toString()
    if (query === this.query) return
    this.query = query
    this.coming?.close()
    clearTimeout(this.opening)
    const open = () => (this.coming = this.line.follow(this.run, query, (feed) => this.onNews(feed)))
    if (this.feed && this.atEnd) this.opening = setTimeout(open, SETTLE_MS)
    else open()
  }

  patch(bounds) {
    if (this.feed?.frames.at(-1)?.final) Object.assign(this.feed.frames.at(-1), bounds)
  }

  onNews(feed) {
    const [before, { view }] = [this.feed, this]
    this.feed = feed
    if (this.lam === undefined) {
      this.lam = view.bound_lam ? feed.head?.lams.indexOf(+view.bound_lam) : feed.head?.launchLam
      this.position = +(view.frame ?? (this.replay ? 0 : this.last))
      this.playing = (feed.about.active || this.replay) && !view.frame
    }
    // A run that has just ended shows its certificate, even if the playback was paused.
    const ended = before === feed && this.wasActive && !feed.about.active
    this.wasActive = feed.about.active
    this.set({ position: ended ? this.last : Math.min(this.position, this.last) })
  }

  set(changes) {
    Object.assign(this, changes)
    if (this.atEnd) this.playing = false
    if (this.playing && this.position < this.last) {
      this.stepping ??= setTimeout(() => {
        this.stepping = null
        if (this.playing) this.set({ position: Math.min(this.position + 1, this.last) })
      }, FRAME_MS / this.speed())
    }
    this.onChange()
  }

  /** Returns the playback's values for the page's address. */
  link() {
    const { head } = this.feed ?? {}
    if (!head) return this.view
    return {
      bound_lam: this.lam === head.launchLam ? "" : String(head.lams[this.lam]),
      frame: this.playing || this.atEnd ? "" : String(this.position),
      best: this.view.best,
    }
  }

  /** Returns everything that the panel draws, in the same shape as `Exploration.model`. */
  model() {
    const { head, frames, about } = this.feed
    const frame = frames[this.position]
    const failed = about.state === "failed"
    const frameless = about.active ? "Training is about to start." : "Stopped before its first frame."
    return {
      head,
      key: `${this.run} ${this.feed.query}`,
      stored: { run: this.run, frame: this.position, query: this.query }, // The feed's own query may be that of an earlier δ.
      scenes: head?.scenes ?? [],
      picture: frame,
      bounds: failed ? null : frame?.bounds,
      standing: frame?.standing,
      assumptions: frames[0]?.assumptions,
      lam: this.lam ?? 0,
      history: { entries: frames, shown: this.position + 1, end: head?.steps, shaded: head?.priorSteps },
      testRows: "test rows",
      state: about.state,
      stateText: this.playing && about.state === "finished" && !about.offline ? "Replaying" : stateText(this.feed),
      excuse: about.error ?? frameless,
    }
  }

  close() {
    this.coming?.close()
    clearTimeout(this.stepping)
    clearTimeout(this.opening)
  }
}

function stateText({ about, frames, head }) {
  if (about.offline) return "Cannot reach the server; trying again"
  if (about.stopping) return "Stopping and certifying…"
  if (about.state === "queued") return about.place ? `Queued: ${about.place === 1 ? "you are next" : `place ${about.place} in line`}` : "Queued"
  if (about.state !== "running") return { finished: "Finished", stopped: "Stopped", failed: "Failed" }[about.state]
  if (frames.length === head.plannedFrames - 1) return "Certifying…"
  const latest = frames.at(-1)
  const stage = head.priorSteps ? `Training the ${latest?.stage ?? "prior"}` : "Training"
  return `${stage} · ${Math.floor((100 * (latest?.step ?? 0)) / head.steps)}%`
}
