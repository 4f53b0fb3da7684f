// Package parity holds the tests that compare the built-in engine with llama.cpp on the same
// files. docs/built-in-engine.md gives their figures, and docs/development.md how to run them.
package parity
