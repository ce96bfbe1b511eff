import type { VNode } from "preact";
import { type Call, callOutcomes } from "../../api/routes/gateway.ts";
import { adjust, useView } from "../data/view.ts";
import { type Option, Options } from "../forms/inputs.tsx";
import { capitalized } from "../ui/format.ts";
import { outcomes } from "./outcomes.ts";

/** The hub matches whole names, so those in the list are offered. */
export function Filters({ calls }: { calls: Call[] }): VNode {
  const view = useView();
  const choices = callOutcomes.map((outcome): Option => [outcome, outcomes[outcome].title]);
  return (
    <div class="toolbar filters">
      {(["server", "tool", "user"] as const).map((name) => (
        <span key={name}>
          <input
            type="search"
            aria-label={capitalized(name)}
            placeholder={`Any ${name}`}
            list={`${name}-names`}
            value={view[name] ?? ""}
            onInput={({ currentTarget }) => adjust({ [name]: currentTarget.value })}
          />
          <datalist id={`${name}-names`}>
            {[...new Set(calls.map((call) => call[name]))].map((value) => (
              <option key={value} value={value} />
            ))}
          </datalist>
        </span>
      ))}
      <select aria-label="Outcome" onChange={({ currentTarget }) => adjust({ outcome: currentTarget.value })}>
        <Options options={[["", "Any outcome"], ...choices]} selected={view.outcome ?? ""} />
      </select>
    </div>
  );
}
