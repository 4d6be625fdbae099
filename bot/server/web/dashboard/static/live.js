// Swaps in the server's latest rendering, unless the tab is hidden or the reader is selecting text.
async function refresh() {
  const main = document.querySelector("main[data-live]");
  if (!main) return;
  if (!document.hidden && getSelection().isCollapsed) {
    const html = await fetch(location.href).then((reply) => (reply.status < 500 ? reply.text() : "")).catch(() => "");
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
    document.querySelector("#stale").hidden = Boolean(fresh);
    if (fresh && !fresh.isEqualNode(main)) {
      const follow = "follow" in main.dataset && innerHeight + scrollY >= document.body.scrollHeight - 40;
      const focused = [...main.querySelectorAll("a")].indexOf(document.activeElement);
      main.replaceWith(fresh);
      fresh.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
      if (follow) scrollTo(0, document.body.scrollHeight);
    }
  }
  setTimeout(refresh, 2000);
}
setTimeout(refresh, 2000);
