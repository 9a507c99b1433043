package provider

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"

	acp "github.com/coder/acp-go-sdk"
)

// acpAuthRequired is the protocol's code for a missing login. It has none for any other cause.
const acpAuthRequired = -32000

// Some agents pass on nothing but the words of the model's server.
var (
	acpStatus  = regexp.MustCompile(`(?i)\b(?:error|status|code|HTTP)\W{1,3}([45]\d\d)\b`)
	acpLimited = regexp.MustCompile(`(?i)rate[ _-]?limit|too many requests|overloaded|hit your usage limit`)
	acpLogin   = regexp.MustCompile(`(?i)\bunauthorized\b|(?:invalid|incorrect) (?:x-)?api[ -]key|API key not valid`)
)

// acpErrorMessage matches a chunk of a message that is a whole error of the agent's own.
var acpErrorMessage = regexp.MustCompile(`^(?:API )?Error: \S`)

// acpFailure classifies the error with which an agent has answered a request.
func acpFailure(refusal *acp.RequestError) failure {
	var data struct {
		// Kind is Claude Code's error code, and Name is opencode's.
		Kind    string `json:"errorKind"`
		Name    string `json:"errorName"`
		Details string `json:"details"`
		Message string `json:"message"`
		Error   string `json:"error"`
	}
	var plainData string
	// The data has no fixed shape, and what does not fit stays empty.
	_ = json.Unmarshal(refusal.Data, &data)
	_ = json.Unmarshal(refusal.Data, &plainData)
	message := withReason(refusal.Message, cmp.Or(data.Details, data.Message, data.Error, plainData))

	// Gemini CLI gives the HTTP status as the code.
	why := cmp.Or(claudeCauses[data.Kind], causeOfStatus(refusal.Code))
	if why == causeOther && (refusal.Code == acpAuthRequired || data.Name == "ProviderAuthError") {
		why = causeLogin
	}
	return newFailure(cmp.Or(why, causeOfWords(message)), message)
}

// causeOfWords classifies the message of an error that has no other sign of its cause.
func causeOfWords(message string) cause {
	status := acpStatus.FindStringSubmatch(message)
	switch {
	case status != nil:
		code, _ := strconv.Atoi(status[1]) // It is three digits.
		return causeOfStatus(code)
	case acpLimited.MatchString(message):
		return causeLimit
	case acpLogin.MatchString(message):
		return causeLogin
	}
	return causeOther
}
