package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/squad"
)

const checkRetriesHelp = "run a failed suite `N` more times before a step is blamed"

// addTimeLimitFlags adds the flags with which a run that has stopped is given more
// time, or more retries.
func addTimeLimitFlags(cmd *cobra.Command, limits *squad.Limits) {
	f := cmd.Flags()
	f.DurationVar(&limits.Timeout, "timeout", 0, "from now on, stop a worker after `D`")
	f.DurationVar(&limits.CheckTimeout, "check-timeout", 0, "from now on, stop a check after `D`")
	f.Func("check-retries", "from now on, "+checkRetriesHelp, func(value string) error {
		retries, err := strconv.Atoi(value)
		limits.CheckRetries = &retries
		return err
	})
}
