// People's readable names. Anyone may have chosen theirs, so a name is never shown without the id.
import { get } from "./api.js";

const names = new Map();

export const isPerson = (id) => id.startsWith("person:");

export const remember = (agents) => agents.forEach(({ id, name }) => name && names.set(id, name));

/** Asks for the names of the people among `ids`, unless they are known. */
export async function learnNames(ids) {
  if (ids.some((id) => isPerson(id) && !names.has(id))) remember(await get("/agents").catch(() => []));
}

/** An agent's id, or a person's name and id. `person` is that of a record. */
export function who(id, person) {
  const name = person && id === `person:${person.sub}` ? person.name : names.get(id);
  return name && id !== `person:${name}` ? `${name} (${id})` : id;
}

/** Who made a call, after those who handed the work down. */
export const callers = ({ agent, delegated_by = [], person }) => [...delegated_by, agent].map((id) => who(id, person)).join(" → ");
