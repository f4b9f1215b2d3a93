// Package bench measures the built program from outside, against the tools that it replaces.
// `make bench` runs it, on Linux; docs/performance.md gives the method.
package bench
