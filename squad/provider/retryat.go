package provider

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

var (
	waitPhrase = regexp.MustCompile(
		`(?i)(?:try again in|retry in|retry after|resets? (?:in|after)) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	waitPart    = regexp.MustCompile(`([\d.]+) ?(ms|milli|[dhms])`)
	clockPhrase = regexp.MustCompile(`(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)
)

// retryAt finds the reset time in the message of an event that is already known
// to be a rate limit. It returns zero if none is named.
func retryAt(message string, now time.Time) time.Time {
	if match := clockPhrase.FindStringSubmatch(message); match != nil {
		return parseClock(match[1], match[2], match[3], now)
	}
	if match := waitPhrase.FindStringSubmatch(message); match != nil {
		return after(parseWait(match[1]), now)
	}
	return time.Time{}
}

// parseClock reads a time such as "Jan 2", "2026", "3:04 PM". With no day, it is today's.
func parseClock(day, year, clock string, now time.Time) time.Time {
	date := now.Format("Jan 2 2006")
	if day != "" {
		date = day + " " + year
	}
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", date+" "+clock, now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute) // The message leaves out the seconds, so round up.
}

// parseWait reads a duration such as "2 days and 3 hours".
func parseWait(phrase string) time.Duration {
	var wait time.Duration
	for _, part := range waitPart.FindAllStringSubmatch(strings.ToLower(phrase), -1) {
		unit := part[2]
		factor := time.Duration(1)
		switch unit {
		case "d":
			unit = "h"
			factor = 24
		case "milli":
			unit = "ms"
		}
		if d, err := time.ParseDuration(part[1] + unit); err == nil {
			wait += factor * d
		}
	}
	return wait
}

// retryAfter reads the value of a Retry-After header.
func retryAfter(header string, now time.Time) time.Time {
	if wait, err := time.ParseDuration(header + "s"); err == nil {
		return after(wait, now)
	}
	at, _ := http.ParseTime(header) // Zero is the answer for a bad value.
	return at
}

// after returns the end of a wait, or zero if there is none.
func after(wait time.Duration, now time.Time) time.Time {
	if wait <= 0 {
		return time.Time{}
	}
	return now.Add(wait)
}
