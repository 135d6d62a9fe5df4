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

async function loadCharts() {
  const library = new Blob([await unpacked("plotly").blob()], { type: "text/javascript;charset=utf-8" });
  document.head.append(Object.assign(document.createElement("script"), { src: URL.createObjectURL(library), onload: drawCharts }));
}
