/**
 * setmeet for browsers and Node: finds exactly what your keys share with a set on a
 * server or with another peer, without sending them, and takes locks. docs/browser.md is its manual.
 * @module
 */
import { SetmeetError } from "./peer/error.js";
export { SetmeetError };
export type KeyRules = import("./peer/keyrules.js").KeyRules;
export type DataChannel = typeof globalThis extends {
    RTCDataChannel: {
        prototype: infer T;
    };
} ? T : never;
export type Channel = MessagePort | DataChannel | {
    readable: ReadableStream<Uint8Array>;
    writable: WritableStream<Uint8Array>;
};
export type PaperOptions = {
    /**
     * Only cost is exact, and it sends the last candidates.
     */
    stop?: "cost" | "stable" | "disjoint";
    alpha?: number;
    beta?: number;
    gamma?: number;
    q?: number;
    c?: number;
    tableSize?: number;
    shrink?: boolean;
};
export type Options = {
    token?: string;
    signal?: AbortSignal;
    onMessage?: (message: Message) => void;
    onProgress?: (progress: Progress) => void;
    /**
     * naive sends all your keys.
     */
    method?: "auto" | "paper" | "naive";
    /**
     * Or a descriptor, such as "text/1+fold".
     */
    keyRules?: KeyRules | string;
    paper?: PaperOptions;
    optimize?: "time" | "bytes";
    /**
     * Bits a second, for optimize: "time". By default it is guessed from the round trip.
     */
    bandwidth?: number;
    /**
     * Milliseconds without a sign of life from the other end.
     */
    timeout?: number;
    /**
     * The same seed gives the same hash functions on this side.
     */
    seed?: number;
    /**
     * For a file: give the records as two Blobs, and make no strings.
     */
    blobs?: boolean;
    /**
     * Milliseconds, for optimize: "time". By default it is measured, or 50 over a channel.
     */
    roundTrip?: number;
    /**
     * For intersect: also fetch the keys that only the other side has, if it gives them out.
     */
    onlyTheirs?: boolean;
    /**
     * For the side that serves: let the other fetch your keys.
     */
    shareKeys?: boolean;
};
export type Message = {
    /**
     * By this side.
     */
    sent: boolean;
    steps: string[];
    bytes: number;
    /**
     * Candidates left on this side.
     */
    mine: number;
    /**
     * Those that the other side last reported.
     */
    theirs: number;
};
export type Progress = {
    phase: "loading" | "hashing" | "waiting" | "session" | "sending" | "selecting";
    /**
     * Of the phase, from 0 to 1.
     */
    fraction: number;
};
export type Stats = {
    method: string;
    exact: boolean;
    error_chance: number;
    mine: number;
    theirs: number;
    common: number;
    bytes_sent: number;
    bytes_received: number;
    bits: number;
    messages: number;
    rounds: number;
    /**
     * From the start of hashing until the result is known.
     */
    seconds: number;
    /**
     * Hashing, the session from the server's hello on, and sorting out the records.
     */
    latency_seconds: number;
    /**
     * In WebAssembly.
     */
    busy_seconds: number;
    /**
     * That it took.
     */
    memory_bytes: number;
    /**
     * About what this side's distinct keys would take to send.
     */
    key_bytes: number;
    /**
     * Those of a table whose key is empty. They are in rest.
     */
    keyless_rows: number;
    round_trip_seconds: number;
    key_rules: string;
};
export type Result<T> = {
    /**
     * The records whose key the other side has, in order, with repeats.
     */
    matches: T;
    /**
     * The others.
     */
    rest: T;
    /**
     * The keys that the option asks for.
     */
    onlyTheirs?: T extends Blob ? Blob : T extends Uint8Array[] ? Uint8Array[] : string[];
    /**
     * A table's, as it was written.
     */
    header: T extends Blob ? Blob : string;
    stats: Stats;
    /**
     * It has one if the result is not proven. A doubtful input is an error.
     */
    warnings: string[];
};
export declare function intersect(keys: Blob | ReadableStream<Uint8Array>, theirs: string | URL | Channel, options: Options & {
    blobs: true;
}): Promise<Result<Blob>>;
export declare function intersect(keys: Blob | ReadableStream<Uint8Array>, theirs: string | URL | Channel, options?: Options): Promise<Result<string[]>>;
export declare function intersect<K extends string | Uint8Array | File | {
    path: string;
    file: Blob;
}>(keys: Iterable<K> | AsyncIterable<K>, theirs: string | URL | Channel, options?: Options): Promise<Result<K[]>>;
export declare function serve(keys: Blob | ReadableStream<Uint8Array>, channel: Channel, options: Options & {
    blobs: true;
}): Promise<Result<Blob>>;
export declare function serve(keys: Blob | ReadableStream<Uint8Array>, channel: Channel, options?: Options): Promise<Result<string[]>>;
export declare function serve<K extends string | Uint8Array | File | {
    path: string;
    file: Blob;
}>(keys: Iterable<K> | AsyncIterable<K>, channel: Channel, options?: Options): Promise<Result<K[]>>;
export type Invitation<T> = {
    /**
     * All that the guest needs. Whoever opens it first is the guest.
     */
    url: string;
    /**
     * When the room closes, if no guest has come.
     */
    expires: Date;
    /**
     * This side's, once the guest has come and the session has ended.
     */
    result: Promise<Result<T>>;
};
export declare function invite(keys: Blob | ReadableStream<Uint8Array>, serverURL: string | URL, options: Options & {
    blobs: true;
}): Promise<Invitation<Blob>>;
export declare function invite(keys: Blob | ReadableStream<Uint8Array>, serverURL: string | URL, options?: Options): Promise<Invitation<string[]>>;
export declare function invite<K extends string | Uint8Array | File | {
    path: string;
    file: Blob;
}>(keys: Iterable<K> | AsyncIterable<K>, serverURL: string | URL, options?: Options): Promise<Invitation<K[]>>;
export type Room = {
    /**
     * The host's, which the guest adopts.
     */
    key_rules: string;
    /**
     * The names of the host's key, if it has a table with a header.
     */
    key_columns?: string[];
    /**
     * The guest may ask for onlyTheirs.
     */
    shares_keys: boolean;
    /**
     * The command's diff may also fetch whole rows, or files' paths.
     */
    whole_records: boolean;
    /**
     * As in RFC 3339.
     */
    expires: string;
};
/**
 * @typedef {object} Room
 * @property {string} key_rules The host's, which the guest adopts.
 * @property {string[]} [key_columns] The names of the host's key, if it has a table with a header.
 * @property {boolean} shares_keys The guest may ask for onlyTheirs.
 * @property {boolean} whole_records The command's diff may also fetch whole rows, or files' paths.
 * @property {string} expires As in RFC 3339.
 */
/**
 * Describes a room that is waiting, and leaves the guest's place free.
 * @param {string | URL} roomURL
 * @param {{signal?: AbortSignal}} [options]
 * @returns {Promise<Room>}
 */
export declare function describeRoom(roomURL: string | URL, { signal }?: {
    signal?: AbortSignal;
}): Promise<Room>;
export type LockOptions = {
    token?: string;
    /**
     * Ends the wait, or is passed on to the holder.
     */
    signal?: AbortSignal;
    /**
     * The lease, in milliseconds.
     */
    ttl?: number;
    /**
     * How many milliseconds a waiter goes on trying to reach a server that has gone; 0 is no limit.
     */
    timeout?: number;
};
export type Grant = {
    /**
     * A decimal number, higher than every earlier holder's.
     */
    fence: string;
    /**
     * Aborts when the lease cannot be renewed, or the tab is hidden. Stop then.
     */
    signal: AbortSignal;
};
/**
 * @typedef {object} LockOptions
 * @property {string} [token]
 * @property {AbortSignal} [signal] Ends the wait, or is passed on to the holder.
 * @property {number} [ttl] The lease, in milliseconds.
 * @property {number} [timeout] How many milliseconds a waiter goes on trying to reach a server that has gone; 0 is no limit.
 */
/**
 * @typedef {object} Grant
 * @property {string} fence A decimal number, higher than every earlier holder's.
 * @property {AbortSignal} signal Aborts when the lease cannot be renewed, or the tab is hidden. Stop then.
 */
/**
 * Waits for a lock, and holds it until what inside returns has settled.
 * @template T
 * @param {string | URL} lockURL
 * @param {LockOptions} options
 * @param {(grant: Grant) => T | Promise<T>} inside
 * @returns {Promise<T>} It rejects with the code "lost" if the lease ran out first.
 */
export declare function lock<T>(lockURL: string | URL, options: LockOptions, inside: (grant: Grant) => T | Promise<T>): Promise<T>;
