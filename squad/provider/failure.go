package provider

import (
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// cause is why an agent's call failed.
type cause int

const (
	// causeOther is a failure of the call itself, which another attempt may not meet.
	causeOther cause = iota
	// causeLimit is a rate limit or an overload.
	causeLimit
	// causeLogin is a missing or rejected login.
	causeLogin
	// causeFunds is an account that is out of credits, or at its spend limit.
	causeFunds
	// causeAccess is an account that is logged in, but may not use the agent.
	causeAccess
	// causeModel is a model that does not exist, or that the account does not have.
	causeModel
	// causeCloud is a failure to get the credentials of a cloud that serves the model.
	causeCloud
)

// failure is an error that an agent has reported.
type failure struct {
	cause cause
	// message is in the agent's own words.
	message string
	// retryAt is when a rate limit resets, or zero.
	retryAt time.Time
}

// fundsPhrase matches how the model services say that the money has run out.
// They say it with HTTP 400, 403 or 429 as often as with 402.
var fundsPhrase = regexp.MustCompile(`(?i)credit balance is too low|specified API usage limits|` +
	`out of (?:usage )?credits|insufficient[ _](?:quota|credits|balance|funds)|` +
	`(?:hit|reached|exceeded) [^.]*spend(?:ing)? (?:limit|cap)|spend limit reached`)

// newFailure returns the failure that an agent's error event reports. The
// message may refine the cause, and may name the time when a rate limit resets.
func newFailure(why cause, message string) failure {
	if fundsPhrase.MatchString(message) {
		why = causeFunds
	}
	f := failure{cause: why, message: message}
	if why == causeLimit {
		f.retryAt = retryAt(message, time.Now())
	}
	return f
}

const statusOverloaded = 529

// causeOfStatus classifies the HTTP status of an error from the model's API.
func causeOfStatus(status int) cause {
	switch status {
	case http.StatusUnauthorized:
		return causeLogin
	case http.StatusPaymentRequired:
		return causeFunds
	case http.StatusForbidden:
		return causeAccess
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, statusOverloaded:
		return causeLimit
	}
	return causeOther
}

// explain returns the failure of the named agent with its cause and its fix.
// login says how to log in, and stepModel is the model that the step chose, if it chose one.
func (f failure) explain(name, login, stepModel string) *Error {
	why := shortLine(f.message, maxReason)
	unusable := func(what, fix string) *Error {
		return &Error{Kind: Unusable, Message: fmt.Sprintf("%s %s (%s): %s", name, what, why, fix)}
	}
	switch f.cause {
	case causeLimit:
		message := withReason(name+" is rate limited or overloaded", why)
		return &Error{Kind: RateLimited, Message: message, RetryAt: f.retryAt}
	case causeLogin:
		return unusable("is not logged in", login)
	case causeFunds:
		return unusable("is out of credits or at its spend limit", "add credits, or raise the limit")
	case causeAccess:
		return unusable("was refused access", "check the account's plan and permissions, or use another account")
	case causeCloud:
		return unusable("cannot get its cloud credentials", "log in to the cloud that serves the model")
	case causeModel:
		if stepModel == "" {
			return unusable("cannot use its model", "choose another with model under [providers."+name+"]")
		}
		// One step's wrong model must not take the agent from the other steps.
		const format = "%s cannot use the model %q (%s): correct the step's `model` key"
		return &Error{Message: fmt.Sprintf(format, name, stepModel, why)}
	}
	return &Error{Message: withReason(name+" failed", why)}
}
