const SPEAKERS = { user: "User", agent: "Agent", call: "Call" };
const SHOWN_BEFORE_PARTING = 1;

// The two sides stay level: what came before they part, the mark, and what came after.
function trajectories({ sides, repeats, parts }, names, isOpen) {
  const columns = (pick) => element("div", "tracks", ...sides.map(pick));
  const track = (moves) => element("ol", "", ...moves.map(moveItem));
  const titles = columns((_, side) => element("p", "label text", names[side], repeats && ` · repeat ${repeats[side]}`));
  const steps = element("details", "trajectories", element("summary", "", "Step by step"), titles);
  steps.open = isOpen;
  if (!parts) {
    if (sides.length > 1) steps.append(element("p", "faint small", "They say and do the same."));
    steps.append(columns(track));
    return steps;
  }
  const starts = parts.map((place) => Math.max(place - SHOWN_BEFORE_PARTING, 0));
  if (starts.some(Boolean)) {
    const earlier = columns((moves, side) => track(moves.slice(0, starts[side])));
    steps.append(element("details", "", element("summary", "faint small", "Earlier steps"), earlier));
  }
  const rest = columns((moves, side) => track(moves.slice(parts[side])));
  for (const list of rest.children) {
    if (!list.children.length) list.append(element("li", "faint", "It ends here."));
    list.firstChild.classList.add("parted");
  }
  steps.append(
    columns((moves, side) => track(moves.slice(starts[side], parts[side]))),
    element("p", "parting", "They first part here"),
    rest,
  );
  return steps;
}

function moveItem([kind, text, result, failed]) {
  const item = element("li", kind, element("p", "label", failed ? "Failed call" : SPEAKERS[kind]), scrolling(text));
  if (result !== null) item.append(element("div", "result faint", scrolling(`→ ${result}`)));
  item.classList.toggle("failed", failed);
  return item;
}

const scrolling = (text) => Object.assign(passage([text]), { tabIndex: 0 });
