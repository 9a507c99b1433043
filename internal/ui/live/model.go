package live

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ralph-squad/ralph/squad"
)

// Looking for events is one indexed query, so it is done often. The whole run is
// read when there are some, and now and then for the changes that log none.
const pollEvery, reloadEvery = 500 * time.Millisecond, 3 * time.Second

type model struct {
	view          View
	width, height int

	status *squad.Status
	loaded time.Time
	seen   int64
	// latest holds what each step last said, and merging what the queue did.
	latest  map[string]string
	merging string

	// cursor is the chosen step. It follows the work until the user moves it.
	cursor int
	moved  bool
	// top is the first row in sight.
	top int

	// At most one of pager and prompt is open.
	pager  *pager
	prompt *prompt
	notice string
	// steering counts the orders under way, and sawLife is set once the run was seen running.
	steering             int
	sawLife, interrupted bool
}

type (
	tick struct{}
	// news is what a poll found. Its status is nil if the run was not read.
	news struct {
		events []squad.Event
		status *squad.Status
		err    error
	}
	steered struct{ err error }
)

func newModel(v View) *model {
	return &model{view: v, latest: map[string]string{}, width: 80, height: 24}
}

func (m *model) Init() tea.Cmd { return nextTick() }

func nextTick() tea.Cmd { return tea.Tick(pollEvery, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) poll() (n news) {
	n.events, n.err = m.view.Squad.Events(m.view.Run, m.seen)
	if n.err == nil && (len(n.events) > 0 || time.Since(m.loaded) >= reloadEvery) {
		n.status, n.err = m.view.Squad.Status(m.view.Run)
	}
	return n
}

func (m *model) take(n news) error {
	if n.err != nil {
		return n.err
	}
	for _, e := range n.events {
		switch m.seen = e.Seq; e.Kind {
		case squad.KindMerge, squad.KindLanded:
			m.merging = e.Text
		case squad.KindWarning:
			m.notice = "warning: " + e.Text
		case squad.KindStarted:
			delete(m.latest, e.Step)
		case squad.KindUpdate:
			m.latest[e.Step] = e.Text
		}
	}
	if n.status == nil {
		return nil
	}
	m.status, m.loaded, m.sawLife = n.status, time.Now(), m.sawLife || n.status.State == squad.RunRunning
	if !m.moved && m.pager == nil && m.prompt == nil {
		m.follow()
	}
	return nil
}

// follow puts the cursor on the first step that waits for the user, or else is at work.
func (m *model) follow() {
	for _, state := range []squad.State{squad.StateInputRequired, squad.StateWorking, squad.StateFailed} {
		if at := slices.IndexFunc(m.status.Steps, func(s squad.StepStatus) bool {
			return s.State == state && s.Phase != squad.PhaseQueued
		}); at >= 0 {
			m.cursor = at
			return
		}
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = max(msg.Width, 1), max(msg.Height, 1)
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.text += msg.Content
		}
	case steered:
		m.steering, m.loaded = m.steering-1, time.Time{}
		if msg.err != nil {
			m.notice = msg.err.Error()
		} else {
			m.sawLife = true
		}
	case tick:
		if err := m.take(m.poll()); err != nil {
			m.notice = err.Error()
		}
		if m.over() {
			return m, tea.Quit
		}
		if m.pager != nil && m.pager.page == logPage && m.pager.atEnd && m.chosen().State == squad.StateWorking {
			m.pager.load(m.view)
		}
		return m, nextTick()
	}
	return m, nil
}

// over reports whether the run has ended before the user's eyes, with nothing
// left for them to answer or to finish reading.
func (m *model) over() bool {
	return !m.view.Driving && m.sawLife && m.steering == 0 && m.pager == nil && m.prompt == nil &&
		m.status.State != squad.RunRunning && m.status.State != squad.RunWaiting
}

func (m *model) chosen() squad.StepStatus { return m.status.Steps[m.cursor] }

func (m *model) View() tea.View {
	var view tea.View
	if m.pager != nil {
		view = tea.NewView(m.frame(m.pager.lines(m.width, m.height)))
	} else {
		view = tea.NewView(m.frame(m.overview()))
	}
	view.AltScreen = true
	return view
}
