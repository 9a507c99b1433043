package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// binding is one of the two ways to speak A2A over HTTP.
type binding struct {
	transport func(a2asrv.RequestHandler, ...a2asrv.TransportOption) http.Handler
	// prepare reads what the SDK's transport would drop in silence. It may change the
	// request. It returns the body to pass on, and the reason to refuse it, if any.
	prepare func(r *http.Request, body []byte) ([]byte, error)
}

var (
	jsonRPC = binding{transport: a2asrv.NewJSONRPCHandler, prepare: prepareJSONRPC}
	rest    = binding{transport: a2asrv.NewRESTHandler, prepare: prepareREST}
)

// askForPlainErrors has the SDK refuse a stream with an ordinary error. Otherwise it would
// open the stream, and send the error as an event.
func askForPlainErrors(r *http.Request) { r.Header.Add("Accept", "application/json") }

func prepareJSONRPC(r *http.Request, body []byte) ([]byte, error) {
	askForPlainErrors(r)
	var call map[string]json.RawMessage
	if err := json.Unmarshal(body, &call); err != nil || call == nil {
		return body, nil // the transport says what is wrong with it
	}
	if call["params"] == nil {
		call["params"] = json.RawMessage("{}")
	}
	params, err := requestShape.inCamelCase(call["params"])
	if err != nil {
		return body, err
	}
	call["params"] = params
	prepared, err := json.Marshal(call)
	if err != nil {
		return body, err
	}
	var list struct {
		Method string
		Params struct{ Status string }
	}
	_ = json.Unmarshal(prepared, &list) // the transport refuses a value of the wrong type
	if list.Method == "ListTasks" {
		return prepared, checkStatusFilter(list.Params.Status)
	}
	return prepared, nil
}

func prepareREST(r *http.Request, body []byte) ([]byte, error) {
	if strings.HasSuffix(r.URL.Path, ":stream") || strings.HasSuffix(r.URL.Path, ":subscribe") {
		askForPlainErrors(r)
	}
	query := url.Values{}
	for name, values := range r.URL.Query() {
		query[camelCase(name)] = values
	}
	r.URL.RawQuery = query.Encode()
	if r.URL.Path == "/tasks" {
		return body, checkStatusFilter(query.Get("status"))
	}
	prepared, err := requestShape.inCamelCase(body)
	if err != nil {
		return body, err
	}
	return prepared, nil
}

// checkStatusFilter refuses a state that the SDK would read as no filter at all.
func checkStatusFilter(state string) error {
	if state == "" || a2a.TaskStateFromString(state).String() == state {
		return nil
	}
	return refuse(a2a.ErrInvalidParams, "status %.100q is not a state: use one such as %s", state, a2a.TaskStateWorking)
}

// checkVersion refuses a request for another major or minor version of A2A. One that
// names no version is served as ours.
func checkVersion(r *http.Request) error {
	version := cmp.Or(r.Header.Get(a2a.SvcParamVersion), r.URL.Query().Get(a2a.SvcParamVersion))
	ours := string(a2a.Version)
	if version == "" || version == ours || strings.HasPrefix(version, ours+".") {
		return nil
	}
	return refuse(a2a.ErrVersionNotSupported, "the server speaks A2A %s, and not %.20q", ours, version)
}

// refuse has the transport answer a request with an error, in the binding's own form.
func (b binding) refuse(w http.ResponseWriter, r *http.Request, s *Server, reason error) {
	// The SDK's own check of the version would answer in place of ours.
	r.Header.Set(a2a.SvcParamVersion, string(a2a.Version))
	refusing := &a2asrv.InterceptedHandler{Handler: s, Interceptors: []a2asrv.CallInterceptor{refuser{reason: reason}}}
	b.transport(refusing).ServeHTTP(w, r)
}

// refuser keeps every call from its handler.
type refuser struct {
	a2asrv.PassthroughCallInterceptor
	reason error
}

// Before returns the reason.
func (r refuser) Before(ctx context.Context, _ *a2asrv.CallContext, _ *a2asrv.Request) (context.Context, any, error) {
	return ctx, nil, r.reason
}
