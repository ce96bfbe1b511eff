import type { Call } from "../call.ts";
import { detached, type Json } from "../json.ts";
import type { Reply } from "../message.ts";

/** For a task that names no lifetime, or a longer one. Each poll starts it again. */
const longestLifeMs = 86_400_000;
const maxTasks = 1000;
const endStatuses = new Set<string | undefined>(["completed", "failed", "cancelled"]);

/** One upstream's tasks whose end no caller has seen yet. They would be lost with it, so it is not idle. */
export class OpenTasks {
  /** When the server may forget each, by id. */
  readonly #expiries = new Map<string, number>();

  get isEmpty(): boolean {
    for (const [id, expiry] of this.#expiries) if (expiry <= Date.now()) this.#expiries.delete(id);
    return this.#expiries.size === 0;
  }

  /** Follows tasks, of either era, through the replies that their caller gets. */
  follow(call: Call, pending: Promise<Reply>): Promise<Reply> {
    return pending.then((reply) => {
      this.#note(call, reply);
      return reply;
    });
  }

  #note({ method, params }: Call, { result }: Reply): void {
    if (!method.startsWith("tasks/")) {
      if (params.get("task")) this.#update(result?.get("task"));
      else if (result?.get("resultType")?.string === "task") this.#update(result.get("task") ?? result);
    } else if (method === "tasks/list") {
      for (const task of result?.get("tasks")?.items ?? []) this.#update(task);
    } else if (method === "tasks/result" || (method === "tasks/cancel" && result)) {
      this.#expiries.delete(params.get("taskId")?.string ?? "");
    } else {
      this.#update(result);
    }
  }

  #update(task: Json | undefined): void {
    const id = task?.get("taskId")?.string;
    if (!task || id === undefined) return;
    this.#expiries.delete(id);
    if (endStatuses.has(task.get("status")?.string)) return;
    const lifeMs = (task.get("ttl") ?? task.get("ttlMs"))?.number ?? longestLifeMs;
    this.#expiries.set(detached(id), Date.now() + Math.min(lifeMs, longestLifeMs));
    const [oldest = ""] = this.#expiries.keys();
    if (this.#expiries.size > maxTasks) this.#expiries.delete(oldest);
  }
}
