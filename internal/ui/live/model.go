package live

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

const (
	// pollInterval is how often to look for events, which is a cheap query.
	// The run's status is read again whenever there are some.
	pollInterval = 500 * time.Millisecond
	// reloadInterval is how often to read the status anyway, because some
	// changes have no event.
	reloadInterval = 3 * time.Second
)

// model is the state of the view, in the form that Bubble Tea runs.
type model struct {
	view          View
	width, height int

	status     *squad.Status
	statusRead time.Time
	// lastSeq is the Seq of the last event that was read.
	lastSeq int64
	// updates holds the latest update of each step's worker, by step.
	updates map[string]string
	// mergeNews is the latest event of the merge queue.
	mergeNews string

	// cursor is the index of the selected step. It follows the work until the
	// user moves it, which sets cursorMoved.
	cursor      int
	cursorMoved bool
	// topRow is the first visible row of the list.
	topRow int

	// At most one of pager and prompt is open.
	pager  *pager
	prompt *prompt
	// notice is a warning or an error, shown until the next key.
	notice string

	// readSnapshots holds, by step, the snapshot whose diff the user last opened.
	readSnapshots map[string]string
	// alerted holds the needs that the user has been told of, as long as they last.
	alerted map[need]bool

	// pendingCommands counts the calls of View.Steer that have not returned.
	pendingCommands int
	// sawRunning is set once the run has been running while the view was open.
	sawRunning  bool
	interrupted bool
}

// tickMsg says that it is time to poll.
type tickMsg struct{}

// commandDoneMsg carries the result of View.Steer.
type commandDoneMsg struct{ err error }

func newModel(v View) *model {
	return &model{
		view:          v,
		updates:       map[string]string{},
		readSnapshots: map[string]string{},
		width:         80,
		height:        24,
	}
}

func (m *model) Init() tea.Cmd { return nextTick() }

func nextTick() tea.Cmd {
	return tea.Tick(pollInterval, func(time.Time) tea.Msg { return tickMsg{} })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.resize(max(msg.Width, 1), max(msg.Height, 1))
	case tea.KeyPressMsg:
		return m, m.onKey(msg)
	case tea.PasteMsg:
		m.onPaste(msg)
	case commandDoneMsg:
		m.onCommandDone(msg.err)
	case tickMsg:
		return m, m.onTick()
	}
	return m, nil
}

func (m *model) resize(width, height int) {
	m.width = width
	m.height = height
	if m.pager != nil {
		m.pager.resize(width, height)
	}
	if m.prompt != nil {
		m.prompt.editor.resize(width)
	}
}

func (m *model) onPaste(msg tea.PasteMsg) {
	msg.Content = text.Safe(msg.Content)
	if m.prompt != nil {
		m.prompt.editor.update(msg)
	}
	if m.pager != nil && m.pager.searchEditor != nil {
		m.pager.searchEditor.update(msg)
	}
}

func (m *model) onCommandDone(err error) {
	m.pendingCommands--
	m.statusRead = time.Time{} // read it again at the next tick
	if err != nil {
		m.notice = err.Error()
		return
	}
	// The command may have driven the run to its end between two ticks.
	m.sawRunning = true
}

func (m *model) onTick() tea.Cmd {
	if err := m.refresh(); err != nil {
		m.notice = err.Error()
	}
	var ring tea.Cmd
	if alert := m.takeAlert(); alert != "" {
		ring = tea.Raw(alert)
	}
	if m.shouldClose() {
		return tea.Sequence(ring, tea.Quit)
	}
	if m.pager != nil && m.pager.followsLog() && m.selected().State == squad.StateWorking {
		m.loadPage()
		m.pager.viewport.GotoBottom()
	}
	return tea.Batch(ring, nextTick())
}

// reload is refresh that reads the status in any case.
func (m *model) reload() error {
	m.statusRead = time.Time{}
	return m.refresh()
}

// refresh reads the run's new events and, if it may have changed, its status.
func (m *model) refresh() error {
	events, err := m.view.Squad.Events(m.view.Run, m.lastSeq)
	if err != nil {
		return err
	}
	if len(events) == 0 && time.Since(m.statusRead) < reloadInterval {
		return nil
	}
	status, err := m.view.Squad.Status(m.view.Run)
	if err != nil {
		return err
	}
	for _, event := range events {
		m.applyEvent(event)
	}
	m.status = status
	m.statusRead = time.Now()
	if status.State == squad.RunRunning {
		m.sawRunning = true
	}
	if !m.cursorMoved && m.showsListOnly() {
		m.followWork()
	}
	return nil
}

func (m *model) applyEvent(event squad.Event) {
	m.lastSeq = event.Seq
	switch event.Kind {
	case squad.KindMerge, squad.KindLanded:
		m.mergeNews = event.Text
	case squad.KindWarning:
		m.notice = "warning: " + event.Text
	case squad.KindStarted:
		delete(m.updates, event.Step)
	case squad.KindUpdate:
		m.updates[event.Step] = event.Text
	}
}

// statesOfInterest holds the states of the steps that the cursor jumps to, the
// most urgent first.
var statesOfInterest = []squad.State{squad.StateInputRequired, squad.StateWorking, squad.StateFailed}

// followWork puts the cursor on the first step in the most urgent state.
func (m *model) followWork() {
	for _, state := range statesOfInterest {
		index := slices.IndexFunc(m.status.Steps, func(step squad.StepStatus) bool {
			return step.State == state && step.Phase != squad.PhaseQueued
		})
		if index >= 0 {
			m.cursor = index
			return
		}
	}
}

// shouldClose reports whether the run has ended while the user watched, and
// they have nothing left to answer or to read.
func (m *model) shouldClose() bool {
	if m.view.Driving || !m.sawRunning {
		return false
	}
	if m.pendingCommands > 0 || !m.showsListOnly() {
		return false
	}
	return m.status.State != squad.RunRunning && m.status.State != squad.RunWaiting
}

func (m *model) showsListOnly() bool { return m.pager == nil && m.prompt == nil }

func (m *model) selected() squad.StepStatus { return m.status.Steps[m.cursor] }

func (m *model) View() tea.View {
	var lines []string
	if m.pager != nil {
		lines = m.pager.lines()
	} else {
		lines = m.overview()
	}
	lines = lines[:min(len(lines), m.height)]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}
