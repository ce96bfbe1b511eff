import type { VNode } from "preact";

const circle = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

/** Strokes on a grid of 24. */
const paths = {
  add: "M12 5v14M5 12h14",
  agent: "M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3M12 8V4h2M9 13v2M15 13v2",
  back: "M14 6l-6 6l6 6",
  chart: "M5 20v-6M10 20V5M15 20V10M20 20v-4",
  check: "M5 13l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  code: "M8 7l-5 5l5 5M16 7l5 5l-5 5M13.5 5l-3 14",
  copy: "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2M5 15a2 2 0 0 1-1-2V6a2 2 0 0 1 2-2h7a2 2 0 0 1 2 1",
  document: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM9 13h6M9 17h4",
  edit: "M4 20l1-4.5L16.5 4l3.5 3.5L8.5 19zM14 6.5l3.5 3.5",
  flow: "M4 4h6v6H4zM14 14h6v6h-6zM7 10v5a2 2 0 0 0 2 2h5",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  globe: `${circle}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  grid: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  group:
    "M5.5 8a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M3 20c.5-6.5 11.5-6.5 12 0M16 5a3.2 3.2 0 0 1 0 6M18 15c2 1 3 2.5 3 5",
  inbox: "M4 13l2.5-8h11l2.5 8v5a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1zM4 13h5l1 2.5h4l1-2.5h5",
  key: "M3 15a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M11 12l8-8M16 7l3 3",
  laptop: "M5 15V7a1 1 0 0 1 1-1h12a1 1 0 0 1 1 1v8zM3 19h18",
  layers: "M12 4l9 5l-9 5l-9-5zM3 14.5l9 5l9-5",
  lock: "M7 11h10a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2v-5a2 2 0 0 1 2-2M8 11V8a4 4 0 0 1 8 0v3",
  logo: "M6 7v6a6 6 0 0 0 12 0V7",
  menu: "M4 7h16M4 12h16M4 17h16",
  play: "M7 5l12 7l-12 7z",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  refresh: "M19.5 14a7.8 7.8 0 1 1-1.5-7l2 2M20 4v5h-5",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  search: "M4 11a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  server: "M5 4h14a1 1 0 0 1 1 1v5H4V5a1 1 0 0 1 1-1M4 14h16v5a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1zM8 7v.01M8 17v.01",
  shield: "M12 3l7 3v6c0 4.5-3 7.5-7 9c-4-1.5-7-4.5-7-9V6z",
  signOut: "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4M10 12h10M16 8l4 4l-4 4",
  sliders: "M4 7h9M17 7h3M15 4v6M4 17h3M11 17h9M9 14v6",
  terminal: "M5 7l5 5l-5 5M13 18h6",
  theme: `${circle}M12 3v18M12 9l5-4M12 14l8-6M12 19l9-7`,
  user: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M5 20c1-6.5 13-6.5 14 0",
  warning: "M12 4l9.5 16h-19zM12 10v4M12 17v.01",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
