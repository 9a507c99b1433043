package provider

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

var (
	waitPhrase  = regexp.MustCompile(`(?i)(?:try again in|retry in|retry after|resets? (?:in|after)) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	waitPart    = regexp.MustCompile(`([\d.]+) ?(ms|milli|[dhms])`)
	clockPhrase = regexp.MustCompile(`(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)
)

// retryAt finds the reset time in the message of an event that is already known
// to be a rate limit. It returns zero if none is named.
func retryAt(message string, now time.Time) time.Time {
	if m := clockPhrase.FindStringSubmatch(message); m != nil {
		day := now.Format("Jan 2 2006")
		if m[1] != "" {
			day = m[1] + " " + m[2]
		}
		at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+m[3], now.Location())
		if err != nil {
			return time.Time{}
		}
		return at.Add(time.Minute) // The seconds were cut off.
	}
	m := waitPhrase.FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	var wait time.Duration
	for _, part := range waitPart.FindAllStringSubmatch(strings.ToLower(m[1]), -1) {
		unit, times := part[2], time.Duration(1)
		switch unit {
		case "d":
			unit, times = "h", 24
		case "milli":
			unit = "ms"
		}
		if d, err := time.ParseDuration(part[1] + unit); err == nil {
			wait += times * d
		}
	}
	return after(wait, now)
}

// retryAfter reads the value of a Retry-After header.
func retryAfter(header string, now time.Time) time.Time {
	if wait, err := time.ParseDuration(header + "s"); err == nil {
		return after(wait, now)
	}
	at, _ := http.ParseTime(header) // Zero is the answer for a bad value.
	return at
}

func after(wait time.Duration, now time.Time) time.Time {
	if wait <= 0 {
		return time.Time{}
	}
	return now.Add(wait)
}

// refusal builds an error, with the reset time if it is a rate limit's.
func refusal(kind Failure, message string) Error {
	e := Error{Kind: kind, Message: message}
	if kind == RateLimited {
		e.RetryAt = retryAt(message, time.Now())
	}
	return e
}
