package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"
)

// greetingTimeout is how long a program may take to show that it speaks the protocol.
// It allows for one that npx must download first.
const greetingTimeout = 3 * time.Minute

// readOnlyModes holds the ids that agents give to a mode in which they change nothing,
// or ask first. The first that an agent offers is used for a call that must change nothing.
var readOnlyModes = []string{"read-only", "ask", "default", "approve", "plan"}

// acpSession makes our requests to an ACP agent, one after the other.
type acpSession struct {
	name   string
	conn   *acp.Connection
	client *acpClient

	agent   acp.InitializeResponse
	id      acp.SessionId
	resumed bool
	modes   *acp.SessionModeState
	options []acp.SessionConfigOption
}

// takeTurn opens a session, sends the prompt and waits for the end of the turn.
// An *acp.RequestError is the agent's refusal of a request.
func (s *acpSession) takeTurn(ctx context.Context) error {
	if err := s.greet(ctx); err != nil {
		return err
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := s.chooseModel(ctx); err != nil {
		return err
	}
	if err := s.chooseEffort(ctx); err != nil {
		return err
	}
	if err := s.chooseMode(ctx); err != nil {
		return err
	}
	s.client.beginTurn(s.id, s.resumed)
	prompt := acp.TextBlock(asPlainPrompt(s.client.req.Prompt))
	request := acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{prompt}}
	reply, err := acp.SendRequest[acp.PromptResponse](s.conn, ctx, acp.AgentMethodSessionPrompt, request)
	if err != nil {
		return err
	}
	s.client.endTurn(reply, s.agent.AgentInfo)
	return nil
}

// greet agrees on the protocol. It offers the agent no files and no terminals: Ralph
// would serve them from outside the containment.
func (s *acpSession) greet(ctx context.Context) (err error) {
	ctx, cancel := awake.WithTimeout(ctx, greetingTimeout, context.DeadlineExceeded)
	defer cancel()
	request := acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}
	s.agent, err = acp.SendRequest[acp.InitializeResponse](s.conn, ctx, acp.AgentMethodInitialize, request)
	switch {
	case errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		return s.misconfigured("gave no answer in "+greetingTimeout.String(), "command")
	case err != nil:
		return err
	case s.agent.ProtocolVersion != acp.ProtocolVersionNumber:
		const format = "speaks version %d of ACP, and Ralph speaks version %d"
		return s.misconfigured(fmt.Sprintf(format, s.agent.ProtocolVersion, acp.ProtocolVersionNumber), "command")
	}
	return nil
}

// misconfigured returns an error that every step would meet until the user corrects a key.
func (s *acpSession) misconfigured(problem, key string) *Error {
	const format = "%s %s: correct %s under [providers.%[1]s], and run the plan again"
	return &Error{Kind: Unusable, Message: fmt.Sprintf(format, s.name, problem, key)}
}

// loginAdvice returns the ways to log in that the agent has named.
func (s *acpSession) loginAdvice() string {
	var ways []string
	for _, method := range s.agent.AuthMethods {
		switch {
		case method.Agent != nil:
			ways = append(ways, *cmp.Or(method.Agent.Description, &method.Agent.Name))
		case method.Terminal != nil:
			ways = append(ways, *cmp.Or(method.Terminal.Description, &method.Terminal.Name))
		}
	}
	return shortLine(strings.Join(ways, "; or "), maxDetail)
}

// open continues the earlier session if the agent can, and otherwise starts a new one.
func (s *acpSession) open(ctx context.Context) error {
	req := s.client.req
	can := s.agent.AgentCapabilities
	var extraDirs []string
	if can.SessionCapabilities.AdditionalDirectories != nil {
		extraDirs = req.ExtraDirs
	}
	noServers := []acp.McpServer{}

	if req.Resume.ID != "" && (can.SessionCapabilities.Resume != nil || can.LoadSession) {
		// The two take the same request and give the same reply, but a load replays the history first.
		method := acp.AgentMethodSessionLoad
		if can.SessionCapabilities.Resume != nil {
			method = acp.AgentMethodSessionResume
		}
		s.id = acp.SessionId(req.Resume.ID)
		s.resumed = true
		request := acp.LoadSessionRequest{
			SessionId:             s.id,
			Cwd:                   req.Dir,
			AdditionalDirectories: extraDirs,
			McpServers:            noServers,
		}
		reply, err := acp.SendRequest[acp.LoadSessionResponse](s.conn, ctx, method, request)
		s.modes = reply.Modes
		s.options = reply.ConfigOptions
		return err
	}

	request := acp.NewSessionRequest{Cwd: req.Dir, AdditionalDirectories: extraDirs, McpServers: noServers}
	reply, err := acp.SendRequest[acp.NewSessionResponse](s.conn, ctx, acp.AgentMethodSessionNew, request)
	s.id = reply.SessionId
	s.modes = reply.Modes
	s.options = reply.ConfigOptions
	return err
}

func (s *acpSession) chooseModel(ctx context.Context) error {
	model := cmp.Or(s.client.req.Model, s.client.cfg.Model)
	if model == "" {
		return nil
	}
	var err error
	option := s.option(acp.SessionConfigOptionCategoryModel)
	if option != nil {
		err = s.setOption(ctx, option, model)
	} else {
		// Agents that predate config options, such as Gemini CLI, have a method of their own.
		request := map[string]string{"sessionId": string(s.id), "modelId": model}
		_, err = acp.SendRequest[struct{}](s.conn, ctx, "session/set_model", request)
	}
	why, refused := refusedSetting(err)
	if !refused {
		return err
	}
	why += offers(optionValues(option))
	return failure{cause: causeModel, message: why}.explain(s.name, "", s.client.req.Model)
}

// refusedSetting reports whether err is the agent's refusal of a setting, and why. An
// error of the account is not.
func refusedSetting(err error) (why string, refused bool) {
	refusal, ok := errors.AsType[*acp.RequestError](err)
	if !ok {
		return "", false
	}
	f := acpFailure(refusal)
	return shortLine(f.message, maxDetail), f.cause == causeOther
}

// blameKey returns err, but names the config's key if the agent has refused its value.
func (s *acpSession) blameKey(err error, key, value string) error {
	why, refused := refusedSetting(err)
	if !refused {
		return err
	}
	return s.misconfigured(fmt.Sprintf("refuses the %s %q (%s)", key, value, why), key)
}

func (s *acpSession) chooseEffort(ctx context.Context) error {
	effort := s.client.cfg.Effort
	if effort == "" {
		return nil
	}
	option := s.option(acp.SessionConfigOptionCategoryThoughtLevel)
	if option == nil {
		s.client.note("ralph: " + s.name + " has no setting for effort")
		return nil
	}
	if levels := optionValues(option); !slices.Contains(levels, effort) {
		return s.misconfigured(fmt.Sprintf("has no effort %q%s", effort, offers(levels)), "effort")
	}
	return s.blameKey(s.setOption(ctx, option, effort), "effort", effort)
}

// chooseMode sets the user's mode for a worker, and the most careful one for any other call.
func (s *acpSession) chooseMode(ctx context.Context) error {
	option := s.option(acp.SessionConfigOptionCategoryMode)
	modes := optionValues(option)
	if option == nil && s.modes != nil {
		for _, mode := range s.modes.AvailableModes {
			modes = append(modes, string(mode.Id))
		}
	}
	mode := s.client.cfg.Mode
	if s.client.req.Access != Edit {
		mode = firstOffered(readOnlyModes, modes)
	}
	switch {
	case mode == "":
		return nil
	case !slices.Contains(modes, mode):
		return s.misconfigured(fmt.Sprintf("has no mode %q%s", mode, offers(modes)), "mode")
	case option != nil:
		return s.blameKey(s.setOption(ctx, option, mode), "mode", mode)
	}
	request := acp.SetSessionModeRequest{SessionId: s.id, ModeId: acp.SessionModeId(mode)}
	_, err := acp.SendRequest[acp.SetSessionModeResponse](s.conn, ctx, acp.AgentMethodSessionSetMode, request)
	return s.blameKey(err, "mode", mode)
}

// firstOffered returns the first of wanted that is offered, or "".
func firstOffered(wanted, offered []string) string {
	for _, value := range wanted {
		if slices.Contains(offered, value) {
			return value
		}
	}
	return ""
}

// offers returns the end of a message that lists what the agent offers.
func offers(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return "; it offers " + text.List(values, 10)
}

// option returns the session's option of a category, or nil.
func (s *acpSession) option(category acp.SessionConfigOptionCategory) *acp.SessionConfigOptionSelect {
	for _, option := range s.options {
		if option.Select != nil && option.Select.Category != nil && *option.Select.Category == category {
			return option.Select
		}
	}
	return nil
}

func (s *acpSession) setOption(ctx context.Context, option *acp.SessionConfigOptionSelect, value string) error {
	request := acp.SetSessionConfigOptionValueId{
		SessionId: s.id,
		ConfigId:  option.Id,
		Value:     acp.SessionConfigValueId(value),
	}
	const method = acp.AgentMethodSessionSetConfigOption
	reply, err := acp.SendRequest[acp.SetSessionConfigOptionResponse](s.conn, ctx, method, request)
	// One option may change the others, as a model does the levels of effort.
	if len(reply.ConfigOptions) > 0 {
		s.options = reply.ConfigOptions
	}
	return err
}

// optionValues returns the values that an option may take. The option may be nil.
func optionValues(option *acp.SessionConfigOptionSelect) []string {
	if option == nil {
		return nil
	}
	var choices []acp.SessionConfigSelectOption
	if option.Options.Ungrouped != nil {
		choices = append(choices, *option.Options.Ungrouped...)
	}
	if option.Options.Grouped != nil {
		for _, group := range *option.Options.Grouped {
			choices = append(choices, group.Options...)
		}
	}
	var values []string
	for _, choice := range choices {
		values = append(values, string(choice.Value))
	}
	return values
}
