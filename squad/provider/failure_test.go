package provider

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// What the error says for each cause.
const (
	saysLogin  = "is not logged in"
	saysFunds  = "is out of credits or at its spend limit"
	saysAccess = "was refused access"
	saysModel  = "cannot use its model"
	saysCloud  = "cannot get its cloud credentials"
)

func (o outcome) wantError(t *testing.T, verdict string, phrases ...string) {
	t.Helper()
	o.want(t, verdict)
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(o.err), phrase) {
			t.Errorf("error = %v, want %q in it", o.err, phrase)
		}
	}
}

func claudeFails(code string, status int, message string) string {
	return lines(
		fmt.Sprintf(`{"type":"assistant","error":%q}`, code),
		fmt.Sprintf(`{"type":"result","subtype":"success","is_error":true,"api_error_status":%d,"result":%q}`, status, message),
	)
}

func codexFails(message string) string {
	return lines(
		fmt.Sprintf(`{"type":"error","message":%q}`, message),
		fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, message),
	)
}

func TestAccountErrorsSetTheAgentAsideWithTheirCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ agent, stdout, says string }{
		{"claude", claudeFails("billing_error", 400, "Credit balance is too low"), saysFunds},
		{"claude", claudeFails("unknown", 400, "API Error: 400 You have reached your specified API usage limits."), saysFunds},
		{"claude", claudeFails("rate_limit", 429, "You've hit your org's monthly spend limit"), saysFunds},
		{"claude", claudeFails("oauth_org_not_allowed", 403, "no"), saysAccess},
		{"claude", claudeFails("account_on_hold", 400, "no"), saysAccess},
		{"claude", claudeFails("verification_required", 0, "no"), saysAccess},
		{"claude", claudeFails("authentication_failed", 403, "Request not allowed"), saysAccess},
		{"claude", claudeFails("authentication_failed", 403, "OAuth token revoked"), saysLogin},
		{"claude", claudeFails("model_not_found", 404, "no"), saysModel},
		{"claude", claudeFails("cloud_credential_error", 0, "no"), saysCloud},
		{"codex", codexFails("Your workspace is out of credits. Add credits to continue."), saysFunds},
		{"codex", codexFails("You hit your spend cap set by the owner of your workspace."), saysFunds},
		{"codex", codexFails("Quota exceeded. Check your plan and billing details."), saysFunds},
		{"codex", codexFails("To use Codex with your ChatGPT plan, upgrade to Plus."), saysAccess},
		{"codex", codexFails("The 'x' model is not supported when using Codex with a ChatGPT account."), saysModel},
		{"codex", codexFails("unexpected status 404 Not Found: The model `x` does not exist"), saysModel},
		{"copilot", `{"type":"session.error","data":{"errorType":"authorization","message":"no"}}`, saysAccess},
		{"copilot", `{"type":"session.error","data":{"errorType":"quota","statusCode":402,"message":"no"}}`, saysFunds},
		{"opencode", `{"type":"error","error":{"data":{"statusCode":400,"message":"Your credit balance is too low"}}}`, saysFunds},
		{"opencode", `{"type":"error","error":{"data":{"statusCode":429,"responseBody":"{\"code\":\"insufficient_quota\"}"}}}`, saysFunds},
		{"opencode", `{"type":"error","error":{"name":"UnknownError","data":{"message":"Model not found: a/b."}}}`, saysModel},
		{"gemini", `{"type":"result","status":"error","error":{"type":"ModelNotFoundError","message":"no"}}`, saysModel},
	} {
		t.Run(c.agent, func(t *testing.T) {
			replay(t, c.agent, Config{}, Request{}, take{stdout: c.stdout, code: 1}).wantError(t, unusable, c.says)
		})
	}
}

func TestGeminiTurnsAnAccountAwayBeforeItsFirstEvent(t *testing.T) {
	t.Parallel()
	const thrown = "An unexpected critical error occurred:IneligibleTierError: This client is no longer supported.\n" +
		"    at throwIneligibleOrProjectIdError (file:///gemini.js:1:1)\n"
	replay(t, "gemini", Config{}, Request{}, take{stderr: thrown, code: 1}).wantError(t, unusable, saysAccess, "no longer supported")
	// After a reply, the words may be a command's.
	replay(t, "gemini", Config{}, Request{}, take{stdout: lines(dialects["gemini"].begin, dialects["gemini"].says("Hm.")), stderr: thrown, code: 1}).
		want(t, failed)
}

func TestPaymentRequiredAndForbidden(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		replay(t, name, Config{}, Request{}, d.refusal(402)).wantError(t, unusable, saysFunds, "no")
		replay(t, name, Config{}, Request{}, d.refusal(403)).wantError(t, unusable, saysAccess, "no")
	})
}

func TestLimitsThatPassAreNoAccountErrors(t *testing.T) {
	t.Parallel()
	resets := fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`,
		time.Now().Add(time.Minute).Unix())
	for _, c := range [][2]string{
		{"claude", lines(resets) + claudeFails("rate_limit", 429, "You've hit your monthly spend limit")},
		{"claude", claudeFails("rate_limit", 429, "spend limit unavailable")},
		{"codex", codexFails("You’ve hit your usage limit. Purchase more credits or try again at 3:05 PM.")},
		{"gemini", `{"type":"result","error":{"type":"RetryableQuotaError","message":"Check your plan and billing details."}}`},
	} {
		replay(t, c[0], Config{}, Request{}, take{stdout: c[1], code: 1}).want(t, limited)
	}
}

func TestAStepsWrongModelFailsThatStepAlone(t *testing.T) {
	t.Parallel()
	o := replay(t, "claude", Config{}, Request{Model: "sonet"}, take{stdout: claudeFails("model_not_found", 404, "no"), code: 1})
	o.wantError(t, failed, `"sonet"`, "`model` key")
}

func TestACostThatIsPartlyKnownIsUnknown(t *testing.T) {
	t.Parallel()
	free := dialects["opencode"].end
	paid := strings.Replace(free, `"cost":0`, `"cost":0.25`, 1)
	wantUsage(t, replay(t, "opencode", Config{}, Request{}, take{stdout: lines(paid, free)}).Usage, 200, 40, unknown)

	priced := Config{Prices: &Prices{Input: 1000}}
	wantUsage(t, replay(t, "opencode", priced, Request{}, take{stdout: lines(paid, free)}).Usage, 200, 40, 0.35)

	killedAfterAResult := take{code: 137, stdout: lines(
		`{"type":"result","total_cost_usd":0.5,"modelUsage":{"m":{"inputTokens":100,"outputTokens":20}}}`,
		`{"type":"assistant","message":{"id":"b","usage":{"input_tokens":100,"output_tokens":20}}}`,
	)}
	wantUsage(t, replay(t, "claude", Config{}, Request{}, killedAfterAResult).Usage, 200, 40, unknown)
}
