// Stacked bars over time.
import { html, svg } from "./dom.js";

/** A round number of at least `value`, whose half is whole. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return [1, 2, 4, 6, 8, 10].map((factor) => factor * power).find((top) => top >= Math.max(value, 2));
}

/** `series` maps a key of each step to its label and tone. `format` writes a value. */
export function bars(title, steps, stepSeconds, series, format) {
  const layers = Object.entries(series);
  const top = ceiling(Math.max(...steps.map((step) => layers.reduce((sum, [key]) => sum + step[key], 0))));
  const style = stepSeconds > 3600 ? { month: "short", day: "numeric" } : { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (stepSeconds === 3600) style.weekday = "short";
  const when = (step) => new Date(step.time).toLocaleString(undefined, style);

  const bar = (step, index) => {
    let y = 100;
    const part = ([key, { tone }]) => {
      // One denial among thousands of calls must still show.
      const height = step[key] ? Math.max((100 * step[key]) / top, 1) : 0;
      y -= height;
      return svg(`rect.${tone}`, { x: index + 0.15, width: 0.7, y, height });
    };
    const values = layers.map(([key, { label }]) => `${label}: ${format(step[key])}`);
    return svg("g", svg("title", [when(step), ...values].join("\n")), svg("rect.lane", { x: index, width: 1, height: 100 }), layers.map(part));
  };
  const label = (text) => html("span", text);
  return html(
    "figure.chart",
    html("div.scale", [top, top / 2, 0].map(format).map(label)),
    svg("svg", { viewBox: `0 0 ${steps.length} 100`, preserveAspectRatio: "none", role: "img", "aria-label": title }, steps.map(bar)),
    html("div.times", [steps[0], steps[Math.floor(steps.length / 2)], steps.at(-1)].map(when).map(label)),
    layers.length > 1 && html("figcaption", layers.map(([, { label, tone }]) => html(`span.legend.${tone}`, label))),
  );
}
