// Reads a host's databases through the host's own SQLite, `bun:sqlite`.

import { createRequire } from "node:module";

import { describe } from "./error.js";

/** Queries run on the host's thread, so a long wait would freeze it. WAL readers rarely wait. */
const BUSY_TIMEOUT_MS = 250;

interface Database {
  query(sql: string): { values(...parameters: unknown[]): unknown[][] | null };
  close(): void;
}

interface Query {
  database: string;
  sql: string;
  parameters: unknown[];
}

/** The read-only connections of one call. */
export class HostDatabases {
  readonly #open = new Map<string, Database>();

  page({ database, sql, parameters }: Query): { rows: unknown[][] } | { error: string } {
    try {
      const statement = this.#connection(database).query(sql);
      return { rows: (statement.values(...parameters) ?? []).map((row) => row.map(blobAsText)) };
    } catch (error) {
      return { error: describe(error) };
    }
  }

  close(): void {
    for (const connection of this.#open.values()) connection.close();
    this.#open.clear();
  }

  #connection(path: string): Database {
    let connection = this.#open.get(path);
    if (!connection) {
      const sqlite: { Database: new (path: string, options: object) => Database } = createRequire(import.meta.url)(
        "bun:sqlite",
      );
      connection = new sqlite.Database(path, { readonly: true });
      this.#open.set(path, connection);
      connection.query(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`).values();
    }
    return connection;
  }
}

function blobAsText(value: unknown): unknown {
  return value instanceof Uint8Array ? new TextDecoder().decode(value) : value;
}
