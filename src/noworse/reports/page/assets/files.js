// A case's images, and links that save its PDFs. Only data inside the page is ever shown.
export function filesOf(files, urls) {
  const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const shown = files.map(([name, digest]) => {
    const url = urls[digest] ?? "";
    if (/^data:image\/(png|jpeg|gif|webp);/.test(url)) {
      const image = made("img", { src: url, alt: name, title: name });
      image.onclick = () => image.classList.toggle("whole");
      return image;
    }
    if (url.startsWith("data:application/pdf;")) return made("a", { href: url, download: "case.pdf", textContent: name });
    return made("span", { className: "faint", textContent: `${name} (not shown: it has changed, or the page is full)` });
  });
  const all = made("div", { className: "files", hidden: !files.length });
  all.append(...shown);
  return all;
}
