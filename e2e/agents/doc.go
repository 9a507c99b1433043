// Package agents runs the real agent CLIs against a scripted model on loopback.
// Its tests need the build tag "agents"; scripts/agents installs the CLIs and
// runs them.
package agents
