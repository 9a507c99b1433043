package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// age is the value of a flag that takes a duration, which may start with days.
type age struct {
	given    string
	duration time.Duration
}

func (a *age) String() string { return a.given }

func (*age) Type() string { return "duration" }

func (a *age) Set(value string) error {
	invalid := errors.New("write a length of time that is not negative, such as 30d, 12h or 1d12h")
	days, rest, hasDays := strings.Cut(value, "d")
	switch {
	case !hasDays:
		days = "0"
		rest = value
	case rest == "":
		rest = "0"
	}
	// Sixteen bits of days, 179 years, cannot overflow a Duration.
	count, daysErr := strconv.ParseUint(days, 10, 16)
	duration, restErr := time.ParseDuration(rest)
	total := time.Duration(count)*24*time.Hour + duration
	if daysErr != nil || restErr != nil || duration < 0 || total < 0 {
		return invalid
	}
	a.given = value
	a.duration = total
	return nil
}
