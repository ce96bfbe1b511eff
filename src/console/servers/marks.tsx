import type { VNode } from "preact";
import type { Server } from "../../api/server.ts";
import { Status, Tag } from "../ui/marks.tsx";
import { statusOf, typeLooks, typeNameOf } from "./looks.ts";

export function TypeTag({ server }: { server: Server }): VNode {
  const { icon, title } = typeLooks[typeNameOf(server)];
  return <Tag icon={icon}>{title}</Tag>;
}

export function ServerStatus({ server }: { server: Server }): VNode {
  const { tone, title } = statusOf(server);
  return <Status tone={tone}>{title}</Status>;
}
