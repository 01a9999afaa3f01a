// The two charts over time, in Plotly. No post's words or topic's name is ever given to it.

import { $, POLARITIES, between, capital, el, iso, local, percent, scored, whenChanged } from "./dom.js";
import { pick, setRange } from "./state.js";

export const FEW = 10; // a point with fewer posts is drawn hollow, and joined to no other
export const TOPIC_COLOURS = ["#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f6bd1", "#8c8c3a"];

function colour(name, opacity = 1) {
  const probe = document.body.appendChild(el("i"));
  probe.style.color = `var(--${name})`;
  const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${red},${green},${blue},${opacity})`;
}

function draw(selector, view, traces, axes) {
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true, ticklabelstandoff: 6 };
  const layout = {
    barmode: "stack",
    bargap: 0.15,
    showlegend: false,
    hovermode: "closest",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    margin: { l: 8, r: 4, t: 8, b: 24 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: "system-ui, sans-serif", size: 11, color: colour("soft") },
    xaxis: { ...axis, type: "date", showgrid: false, anchor: axes.yaxis2 ? "y2" : "y", range: view.edges },
  };
  for (const [name, own] of Object.entries(axes)) layout[name] = { ...axis, fixedrange: true, ...own };
  whenChanged($(selector), [traces, layout], (node) => {
    const isNew = !node.on;
    Plotly.react(node, traces, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    if (!isNew) return;
    new ResizeObserver(() => node.offsetWidth && Plotly.Plots.resize(node)).observe(node);
    node.on("plotly_click", ({ points }) => points[0].customdata && pick(points[0].customdata));
    node.on("plotly_relayout", (changed) => {
      const ends = [0, 1].map((end) => changed[`xaxis.range[${end}]`]?.replace(" ", "T").padEnd(16, "T00:00"));
      if (ends[0]) setRange(...ends.map((end) => Math.round(Date.parse(end) / 60000) * 60));
    });
  });
}

function steps(view, timeline) {
  const inside = timeline.map(({ start }) => [Math.max(start, view.since), Math.min(start + view.step, view.until)]);
  const first = timeline[0]?.start ?? view.since;
  return {
    x: timeline.map(({ start }) => local(start + view.step / 2)),
    edges: [local(first), local(first + timeline.length * view.step)],
    names: inside.map((ends) => between(...ends)),
    picks: (more) => inside.map(([from, to]) => ({ from: iso(from), to: iso(to), ...more })),
  };
}

export function drawTimeline(view) {
  const points = view.timeline;
  const { x, edges, names, picks } = steps(view, points);
  const bars = [...POLARITIES, "unscored"].map((label) => {
    const y = points.map((point) => point[label] ?? point.posts - scored(point));
    return {
      type: "bar", x, y, hoverinfo: "text",
      hovertext: y.map((count, at) => `${names[at]}<br>${count} ${label}, of ${points[at].posts}`),
      customdata: picks(label === "unscored" ? {} : { sentiment: label }),
      marker: { color: colour(label === "unscored" ? "line" : label) },
    };
  });
  const shares = ["positive", "negative"].flatMap((label, order) => {
    const y = points.map((point) => (scored(point) ? point[label] / scored(point) : null));
    const ranges = points.map((point) => point.intervals[label] ?? [0, 0]);
    const enough = points.map((point) => scored(point) >= FEW);
    const beside = points.map(({ start }) => local(start + view.step * (order ? 0.4 : 0.6)));
    const shared = { x: beside, yaxis: "y2" };
    const symbol = label === "negative" ? "diamond" : "circle";
    return [
      {
        ...shared, mode: "lines", hoverinfo: "skip", line: { color: colour(label), width: 2 },
        y: y.map((share, at) => (enough[at] ? share : null)),
      },
      {
        ...shared, y, mode: "markers", hoverinfo: "text", cliponaxis: false,
        marker: { color: colour(label), size: 6, symbol: enough.map((solid) => (solid ? symbol : `${symbol}-open`)) },
        error_y: {
          array: ranges.map(([, high], at) => high - y[at]),
          arrayminus: ranges.map(([low], at) => y[at] - low),
          color: colour(label, 0.25), thickness: 3, width: 0,
        },
        hovertext: y.map((share, at) =>
          `${names[at]}<br>${capital(label)}: ${percent(share)} of ${scored(points[at])}` +
          `<br>Likely ${ranges[at].map(percent).join(" to ")}`),
        customdata: picks({ sentiment: label }),
      },
    ];
  });
  const tallest = Math.max(...points.map((point) => point.posts));
  draw("#timeline", { edges }, [...bars, ...shares], {
    yaxis: { domain: [0.5, 1], rangemode: "tozero", title: { text: "Posts" }, ...(tallest < 5 && { dtick: 1 }) },
    yaxis2: { domain: [0, 0.42], range: [0, 1], tickformat: ".0%", dtick: 0.5, title: { text: "Share" } },
  });
}

export function drawVoices(view) {
  const shown = view.topics.filter((topic) => topic.timeline.length);
  $("#voice-chart").hidden = !shown.length;
  if (!shown.length) return;
  const { x, edges, names, picks } = steps(view, shown[0].timeline);
  const traces = shown.map((topic, order) => ({
    type: "bar", x, hoverinfo: "text",
    y: topic.timeline.map((point) => point.posts),
    hovertext: topic.timeline.map((point, at) => `${names[at]}<br>${point.posts} posts`),
    customdata: picks({ topic: topic.name }),
    marker: { color: TOPIC_COLOURS[order] },
  }));
  draw("#voice-chart", { edges }, traces, { yaxis: { rangemode: "tozero" } });
}
