package report

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// site is a running `ralph squad web`.
type site struct {
	t       *testing.T
	process *testkit.Process
	url     *url.URL
}

func serve(r *testkit.Repo, flags ...string) site {
	process := r.Start(append([]string{"web"}, flags...)...)
	r.Await("the URL", func() bool { return strings.Contains(process.Output(), "\n") })
	first, _, _ := strings.Cut(process.Output(), "\n")
	address, err := url.Parse(first)
	testkit.Equal(r.T, "the error of the first line", err, nil)
	testkit.Equal(r.T, "the host", address.Hostname(), "127.0.0.1")
	return site{t: r.T, process: process, url: address}
}

// request returns a request with the token. The path may have parameters.
func (s site) request(method, path string, form url.Values) *http.Request {
	address, err := s.url.Parse(path)
	testkit.Equal(s.t, "the error of "+path, err, nil)
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+s.url.RawQuery, "&")
	request, err := http.NewRequest(method, address.String(), strings.NewReader(form.Encode()))
	testkit.Equal(s.t, "the error of a request", err, nil)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

// want sends a request, follows no redirect, and returns the body.
func (s site) want(code int, request *http.Request) string {
	s.t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	testkit.Equal(s.t, "the error of "+request.URL.Path, err, nil)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != code {
		s.t.Fatalf("%s %s: status %d, want %d: %v\n%s", request.Method, request.URL, response.StatusCode, code, err, body)
	}
	testkit.Contains(s.t, "the policy", response.Header.Get("Content-Security-Policy"), "default-src 'none'")
	return string(body)
}

func TestWebKeepsTextAsTextAndStrangersOut(t *testing.T) {
	r := awkward(t)
	run := "/runs/" + r.Ralph("status", "--json").JSON().Run
	s := serve(r)
	for _, path := range []string{"/", run, run + "/step?id=a%7Cb", run + "/step?id=1.2&q=%3Cscript"} {
		page := s.want(200, s.request("GET", path, nil))
		testkit.Contains(t, path, page, "&lt;script&gt;alert(1)&lt;/script&gt;")
		lacks(t, path, page, "<script>", "<img", token, "\x1b", "\x00", "\xff", "ZgotmplZ", `href="http`)
	}
	s.want(404, s.request("GET", "/runs/nope", nil))
	s.want(404, s.request("GET", run+"/step?id=nope", nil))
	s.want(400, s.request("POST", run+"/approve?id=1.2", nil))
	s.want(400, s.request("POST", run+"/nope?id=1.2", nil))
	testkit.Contains(t, "the refusal", s.want(409, s.request("POST", run+"/retry?id=a%7Cb", nil)), "has not failed")

	for path, method := range map[string]string{"/": "GET", "/static/web.js": "GET", run + "/retry?id=1.2": "POST"} {
		for _, query := range []string{"", "token=", "token=wrong"} {
			request := s.request(method, path, nil)
			request.URL.RawQuery = query
			s.want(401, request)
		}
		for _, origin := range []string{"http://other.test", "http://127.0.0.1:1", "null"} {
			request := s.request(method, path, nil)
			request.Header.Set("Origin", origin)
			s.want(403, request)
		}
		request := s.request(method, path, nil)
		request.Host = "other.test:" + s.url.Port()
		s.want(403, request)
	}
	testkit.Equal(t, "attempts after refused retries", r.Ralph("status", "--json").JSON().Step("1.2").Attempts, 1)
	testkit.Equal(t, "the error of a signal", s.process.Cmd.Process.Signal(os.Interrupt), nil)
	s.process.Wait().Want(0)
}

func TestWebDrivesAStoppedRunUntilItIsStopped(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := "1. Paint ´run: echo red >wall´ [hold]\n" +
		"2. Dry ´run: touch $SCRATCH/drying; " + testkit.Until("dry") + "; touch done´"
	status := r.Ralph("run", "--json", r.Plan(plan)).Want(3).JSON()
	run := "/runs/" + status.Run
	s := serve(r)

	request := s.request("GET", run, nil)
	request.Header.Set("Accept", "text/event-stream")
	updates, err := http.DefaultClient.Do(request)
	testkit.Equal(t, "the error of the updates", err, nil)
	defer updates.Body.Close()

	s.want(409, s.request("POST", run+"/start?id=1.1", nil))
	s.want(409, s.request("POST", run+"/approve?id=1.1&snapshot="+status.Base, nil))
	// The answer comes while the next step is still at work.
	s.want(303, s.request("POST", run+"/approve?id=1.1&snapshot="+status.Step("1.1").Snapshot, nil))
	r.AwaitNote("drying")
	lines := bufio.NewScanner(updates.Body)
	for !strings.Contains(lines.Text(), "1 landed, 1 under way") {
		testkit.Equal(t, "more updates come", lines.Scan(), true)
	}
	updates.Body.Close()
	testkit.Equal(t, "the run without a tab", r.Ralph("status", "--json").JSON().State, "running")

	testkit.Equal(t, "the error of a signal", s.process.Cmd.Process.Signal(os.Interrupt), nil)
	s.process.Wait().Want(130, "ralph squad resume "+status.Run)
	r.Write(r.Note("dry"), "")
	s = serve(r)
	testkit.Contains(t, "the page", s.want(200, s.request("GET", run, nil)), run+"/resume")
	s.want(303, s.request("POST", run+"/resume", nil))
	r.Await("the end of the run", func() bool { return r.Ralph("status", "--json").JSON().State == "finished" })
	r.Ralph("status", "--json").JSON().Outcomes("landed landed")
}

func TestWebShowsDoubtsFirstAndSaysWhenADiffIsCut(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("idler", "true")
	plan := "- Idle ´accept: true´\n- Fill ´run: head -c 5000000 /dev/zero | tr '\\0' x >long´"
	run := "/runs/" + r.Ralph("run", "--json", "--on-doubt=warn", r.Plan(plan)).Want(0).JSON().Run
	s := serve(r)
	for _, path := range []string{run, run + "/step?id=1.1"} {
		top, _, _ := strings.Cut(s.want(200, s.request("GET", path, nil)), "<h2>")
		testkit.Equal(t, "doubts at the top of "+path, strings.Count(top, "Doubt (no-change)"), 1)
		lacks(t, path, top, "Warning")
	}
	for _, path := range []string{run + "/diff", run + "/step?id=1.2"} {
		testkit.Contains(t, path, s.want(200, s.request("GET", path, nil)), "Only the start of this diff is shown")
	}
}

func TestWebAnswersAtTheURLOfAProxyAndKeepsItsStreamAlive(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("web", "--url", "https://ralph.test/below").Want(2, "with no path")
	run := "/runs/" + r.Ralph("run", "--json", r.Plan("- Paint ´run: true´")).Want(0).JSON().Run
	s := serve(r, "--url", "https://Ralph.test:443/")
	// A proxy may pass the host on, or put its own.
	for _, host := range []string{"ralph.test", s.url.Host} {
		for origin, code := range map[string]int{"https://ralph.test": 409, "http://ralph.test:1": 403, "https://other.test": 403} {
			request := s.request("POST", run+"/retry?id=1.1", nil)
			request.Host = host
			request.Header.Set("Origin", origin)
			s.want(code, request)
		}
	}

	request := s.request("GET", run, nil)
	request.Header.Set("Accept", "text/event-stream")
	updates, err := http.DefaultClient.Do(request)
	testkit.Equal(t, "the error of the updates", err, nil)
	defer updates.Body.Close()
	lines := bufio.NewScanner(updates.Body)
	for signs := 0; signs < 2; {
		testkit.Equal(t, "the stream of a finished run goes on", lines.Scan(), true)
		signs += strings.Count(lines.Text(), "event: alive")
	}
}
