// A reports folder may have been moved or downloaded, so a page works out the paths of its files from its own.
for (const word of location.protocol === "file:" ? document.querySelectorAll("[data-path]") : []) {
  const { host, pathname } = new URL(word.dataset.path, location.href);
  const isWindows = Boolean(host) || /^\/[a-z]:\//i.test(pathname);
  const path = decodeURIComponent(host ? `//${host}${pathname}` : pathname.slice(Number(isWindows)));
  word.textContent = /^[\w/.:-]+$/.test(path) ? path : isWindows ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}
