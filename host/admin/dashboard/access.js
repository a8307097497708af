// Who is logged in, so that pages offer only what the gateway would let them do.
import { get } from "./api.js";

const ROLES = ["view", "approve", "administer"];

/** Their `name`, their `role`, and the callers whose calls are their `own`. */
export const me = await get("/me").catch(() => ({ name: "", role: "view", own: [] }));

export const may = (role) => ROLES.indexOf(me.role) >= ROLES.indexOf(role);

/** Whether a held or recorded call was made by or for them, so that someone else must let it through. */
export const isOwn = ({ agent, delegated_by = [] }) => [...delegated_by, agent].some((id) => me.own.includes(id));

/** Whether their role has changed since the page was drawn. */
export const hasChanged = async () => JSON.stringify(await get("/me").catch(() => me)) !== JSON.stringify(me);
