// Package toolchains takes a small project for each real build tool from `init` to a landed step.
// Its tests need the build tag "toolchains"; scripts/toolchains installs the tools and runs them.
package toolchains
