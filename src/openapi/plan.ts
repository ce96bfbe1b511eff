/** How a tool's arguments become an HTTP request. It is plain JSON, so a call never needs the document. */
export interface Plan {
  method: string;
  /** Absolute; the path is appended to it. */
  baseUrl: string;
  /** With parameters in braces. */
  path: string;
  parameters: ParameterPlan[];
  body?: BodyPlan;
  accept?: string;
}

export type ParameterLocation = "path" | "query" | "header" | "cookie";

/** OpenAPI 3's styles, with `tabDelimited` for 2.0's `tsv` and `json` for a parameter that has JSON `content`. */
export const styles = [
  "simple",
  "label",
  "matrix",
  "form",
  "spaceDelimited",
  "pipeDelimited",
  "tabDelimited",
  "deepObject",
  "json",
] as const;

export interface Serialization {
  style: (typeof styles)[number];
  explode: boolean;
}

export interface ParameterPlan extends Serialization {
  argument: string;
  /** On the wire. */
  name: string;
  in: ParameterLocation;
  allowReserved?: true;
  /** Sent when the argument is left out. */
  default?: unknown;
}

export interface BodyPlan {
  encoding: "json" | "form" | "multipart" | "text" | "binary";
  mediaType: string;
  /** For a patch in one of several formats: the argument that names one, and the format of a list if it does not. */
  choice?: { argument: string; forList?: string };
  required: boolean;
  /** The one argument that is the body, or the arguments that are its fields. */
  from: string | FieldPlan[];
  /** Of a form or multipart body, by name on the wire. */
  parts?: Record<string, PartPlan>;
  /** For the fields that `parts` does not name. */
  otherParts?: PartPlan;
}

export interface FieldPlan {
  argument: string;
  name: string;
  /** Required whenever a body is sent. */
  required?: true;
}

export interface PartPlan {
  /** Plans are stored, so this key cannot be renamed. */
  spelling?: Serialization;
  file?: true;
  mediaType?: string;
}
