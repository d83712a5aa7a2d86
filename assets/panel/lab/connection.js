// The websocket to this tab's lab on the server. `state` is the lab's state as last received.

import { Feed } from "./feed.js"

const RETRY_MS = 1500

export class Connection {
  /** `greeting` returns the first message, which holds the page's address so that a restarted server can resume. */
  constructor(base, greeting, onNews) {
    Object.assign(this, { base, greeting, onNews, state: {}, waiting: [] })
    this.url = `${location.origin.replace(/^http/, "ws")}${base}/lab`
    this.connect()
  }

  /** Queues a request. Requests are sent one at a time, and of a slider's waiting positions only the latest is kept. */
  send(order) {
    const last = this.waiting.at(-1)
    if (order.set && last?.set) {
      for (const name in order.set) delete last.set[name] // Keep the order of the moves, since new data resets λ.
      Object.assign(last.set, order.set)
    } else this.waiting.push(order)
    this.flush()
  }

  /** Returns whether the server has yet to confirm this control's latest value. */
  lags(name) {
    return [this.underWay, ...this.waiting].some((order) => name in (order?.set ?? {}))
  }

  follow(run, query, onNews) {
    return new Feed(this.base, run, query, onNews)
  }

  addressOf(page) {
    return `${this.base.replace(/_pacviz$/, "")}${page}`
  }

  /** Returns whether the address still names this page. Streamlit changes it before the old page is removed. */
  isAt(page) {
    const here = this.addressOf(page === "start" ? "" : page)
    return location.pathname.replace(/\/(start)?$/, "") === here.replace(/\/$/, "")
  }

  drawn() {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send('{"drawn":true}')
  }

  flush() {
    if (this.underWay || !this.waiting.length) return
    this.underWay = this.waiting.shift()
    this.socket.send(JSON.stringify(this.underWay))
  }

  connect() {
    this.underWay = {}
    this.socket = new WebSocket(this.url)
    this.socket.onopen = () => this.socket.send(JSON.stringify(this.greeting()))
    this.socket.onmessage = ({ data }) => {
      const { answered, ...news } = JSON.parse(data)
      Object.assign(this.state, { offline: false, busy: "" }, news)
      if (answered) this.underWay = null
      this.onNews(news)
      this.flush()
    }
    this.socket.onclose = () => {
      this.underWay = {}
      this.state.offline = true
      this.onNews({})
      this.timer = setTimeout(() => this.connect(), RETRY_MS)
    }
  }

  close() {
    clearTimeout(this.timer)
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null
    this.socket.close()
  }
}
