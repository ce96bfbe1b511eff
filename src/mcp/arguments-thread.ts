import { serveTasks } from "../children/threads.ts";
import { type Check, problemsOf } from "./schema-check.ts";

serveTasks((check: Check) => problemsOf(check, false));
