// Package conformance holds only tests: seeded random programs and fuzzing, which compare the interpreter with CPython.
package conformance
