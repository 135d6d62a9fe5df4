function unpacked(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  drawCharts();
};
prefersDark.onchange = window.onresize = drawCharts;

// A page with no chart carries no library.
async function loadCharts() {
  if (byId("plotly")) {
    const library = new Blob([await unpacked("plotly").blob()], { type: "text/javascript;charset=utf-8" });
    const src = URL.createObjectURL(library);
    await new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src, onload })));
    drawCharts();
  }
  document.body.dataset.drawn = true;
}
