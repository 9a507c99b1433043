// Package fleet tests runs on several machines, against a real Temporal server.
// Each worker is a process with a home and a state folder of its own. The tests
// need the build tag fleet: run them with scripts/fleet.
package fleet
