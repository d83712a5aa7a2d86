// Follows one run on the server, asking only for new frames, and only while there can be any.

const POLL_MS = 120
const RETRY_MS = 1500

export class Feed {
  constructor(base, run, query, onNews) {
    Object.assign(this, { run, query, onNews })
    this.url = `${base}/runs/${encodeURIComponent(run)}?${query}`
    this.about = { state: "loading", active: true }
    this.head = null
    this.frames = []
    this.poll()
  }

  close() {
    this.closed = true
    clearTimeout(this.timer)
  }

  async poll() {
    const before = JSON.stringify(this.about)
    let news = null
    try {
      const response = await fetch(`${this.url}&start=${this.frames.length}`)
      const body = await response.json()
      news = response.ok ? body : { about: { state: "failed", error: body.error }, frames: [] }
    } catch {
      this.about = { ...this.about, offline: true }
    }
    if (this.closed) return
    if (news) {
      const { head, ...about } = news.about
      this.about = about
      if (head && (!this.head || news.frames.length)) this.head = head
      this.frames.push(...news.frames)
    }
    if (news?.frames.length || JSON.stringify(this.about) !== before) this.onNews(this)
    if (this.about.active) {
      this.timer = setTimeout(() => this.poll(), news && !document.hidden ? POLL_MS : RETRY_MS)
    }
  }
}
