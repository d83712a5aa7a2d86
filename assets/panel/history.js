// Streamlit makes an entry in the history whenever a page writes its address, so Back would lead to the same page.
// This script adds an entry only for a move to another page, or for a click on a link within the page.

{
  const push = history.pushState.bind(history)
  let clicked = null
  const remember = ({ target }) => {
    clicked = { from: new URL(location), within: target.closest?.("a[href]")?.pathname === location.pathname }
  }
  addEventListener("click", remember, true)

  history.pushState = (state, title, url) => {
    const leaves = new URL(url, location).pathname !== location.pathname
    if (!leaves && !clicked?.within) return history.replaceState(state, title, url)
    // The next page's query can arrive before its path, and overwrite this page's query. Restore it.
    if (clicked?.from.pathname === location.pathname) history.replaceState(state, title, clicked.from)
    clicked = null
    push(state, title, url)
  }
}
