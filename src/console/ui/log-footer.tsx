import type { VNode } from "preact";
import { Button } from "./button.tsx";
import { counted } from "./format.ts";

interface LogFooterProps {
  count: number;
  noun: string;
  hasMore: boolean;
  /** The hub gave fewer rows than were asked for, so asking for more would not help. */
  isCapped: boolean;
  onLimit(limit: number): void;
}

/** Says how many of a log's newest rows are shown, and offers more. */
export function LogFooter({ count, noun, hasMore, isCapped, onLimit }: LogFooterProps): VNode {
  return (
    <p class="total" role="status">
      {hasMore && "The latest "}
      {counted(count, noun)}
      {hasMore && isCapped && ". Filter to find older ones."}
      {hasMore && !isCapped && (
        <Button kind="quiet" onClick={() => onLimit(4 * count)}>
          Show more
        </Button>
      )}
    </p>
  );
}
