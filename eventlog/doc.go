// Package eventlog stores events and blobs, and proves that they are unchanged. It knows no physics.
//
// A Store is the one writer of a directory. An event goes first to a journal, with one sync that concurrent callers
// share, and reaches the bbolt file later, together with others. A Log reads a store or a bundle. Events are the
// leaves of one RFC 6962 Merkle tree, and name blobs by their SHA-256. docs/log-format.md gives the bytes.
//
// Verify shows that the bytes are those that were written; replay's audit shows that what they say is consistent.
//
// The parts are in internal/. Each imports only those below it in this list:
//
//	bundle     the file that carries some runs, with their proof
//	database   the bbolt file, and what a reader beside a writer sees of it
//	journal    the two files that make an event durable before bbolt has it
//	index      the summaries of runs, and the terms that events and runs are found by
//	signing    keys and seals
//	event      the stored types
//	merkle     the tree of hashes
//	pages      bbolt's pages, read with checks and without a lock
//
// damage, disk, format and storelock are small helpers to these.
package eventlog
