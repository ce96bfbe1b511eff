/** What a confined child may touch. Paths are absolute. */
export interface Confinement {
  /** Directories that it can neither read nor change. */
  hidden: string[];
  /** More hidden directories. They are read at each start, so that a change among them restarts no running child. */
  alsoHidden?(): string[];
  /** Directories inside hidden ones that it may use all the same. */
  own: { write: string[]; read: string[] };
  /** If given, it may use only these, its own directories and the system's programs. */
  only?: { write: string[]; read: string[] };
  network: boolean;
}

export type Method = "namespaces" | "landlock" | "sandbox-exec";

/** A confinement with every symlink resolved, as the system needs it. */
export interface Plan extends Confinement {
  method: Method;
  cwd: string;
  /** This executable, which the child may run but not change. */
  executable: string;
  /** The directories and symlinks that lead to `hidden` and `executable`. Moving one would let a child replace them. */
  pinned: string[];
}

/** The launcher's one variable of its own. */
export const planVariable = "UIP_CONFINEMENT";

/** Marks the child's variables, so that LD_PRELOAD or BUN_OPTIONS among them do not act on the launcher. */
export const childVariablePrefix = "UIP_CHILD_";

/** Whether `path` is `directory` or lies below it. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === "/" ? "/" : `${directory}/`);
}
