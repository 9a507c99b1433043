package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/errordetails"
)

const (
	// A caller that takes longer than writeTimeout to read writeChunk bytes is cut
	// off. Otherwise its answer would stay in our memory for good.
	writeTimeout = 15 * time.Second
	writeChunk   = 32 << 10
	// retryAfter is how many seconds a caller is told to wait when the server has no room.
	retryAfter = "30"
)

// response is what every answer is written to. It sets write deadlines, and it turns
// the SDK's status 500 for a2a.ErrServerError, which here means "try later", into 503.
type response struct {
	http.ResponseWriter
	// failed is set while a status 500 is held back until its body is known.
	failed bool
}

// Unwrap lets http.ResponseController reach the connection.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) extendDeadline() {
	_ = http.NewResponseController(r).SetWriteDeadline(time.Now().Add(writeTimeout)) // the next write reports
}

// Flush sends what has been written.
func (r *response) Flush() {
	r.extendDeadline()
	_ = http.NewResponseController(r.ResponseWriter).Flush() // the next write reports
}

// WriteHeader sends any status but 500 at once.
func (r *response) WriteHeader(code int) {
	r.failed = code == http.StatusInternalServerError
	if !r.failed {
		r.ResponseWriter.WriteHeader(code)
	}
}

// Write sends data, for as long as the caller keeps reading.
func (r *response) Write(data []byte) (int, error) {
	body := data
	if r.failed {
		r.failed = false
		body = r.startFailure(data)
	}
	for chunk := range slices.Chunk(body, writeChunk) {
		r.extendDeadline()
		if _, err := r.ResponseWriter.Write(chunk); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// restFailure is the body of an error over REST.
type restFailure struct {
	Error struct {
		Code    int                   `json:"code"`
		Status  string                `json:"status"`
		Message string                `json:"message"`
		Details []*errordetails.Typed `json:"details"`
	} `json:"error"`
}

// startFailure sends the status that was held back, and returns the body that goes with it.
func (r *response) startFailure(body []byte) []byte {
	unavailable, ok := asUnavailable(body)
	if !ok {
		r.ResponseWriter.WriteHeader(http.StatusInternalServerError)
		return body
	}
	r.Header().Set("Retry-After", retryAfter)
	r.ResponseWriter.WriteHeader(http.StatusServiceUnavailable)
	return unavailable
}

// asUnavailable rewrites the body of an a2a.ErrServerError for the status 503.
func asUnavailable(body []byte) (rewritten []byte, ok bool) {
	var failure restFailure
	if err := json.Unmarshal(body, &failure); err != nil {
		return nil, false
	}
	meansLater := func(detail *errordetails.Typed) bool {
		return detail.Value["reason"] == a2a.ErrorReason(a2a.ErrServerError)
	}
	if !slices.ContainsFunc(failure.Error.Details, meansLater) {
		return nil, false
	}
	failure.Error.Code = http.StatusServiceUnavailable
	failure.Error.Status = "UNAVAILABLE"
	rewritten, err := json.Marshal(failure)
	return rewritten, err == nil
}
