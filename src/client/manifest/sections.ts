import { agents } from "./agents.ts";
import { processes } from "./processes.ts";
import type { Section } from "./section.ts";
import { servers } from "./servers.ts";
import { toolsets } from "./toolsets.ts";

/** Each may refer to those before it, so they are made in this order and pruned in the reverse. */
export const sections: Section[] = [processes, servers, toolsets, agents];
