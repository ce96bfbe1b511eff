import { serveTasks } from "../../../children/threads.ts";
import { performScan } from "./scan.ts";

serveTasks(performScan);
