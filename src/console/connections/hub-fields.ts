import "../../api/routes/connections.ts";

declare module "../../api/routes/connections.ts" {
  interface Connection {
    isPersonal?: boolean;
    isSigningIn?: boolean;
    problem?: string;
  }
}
